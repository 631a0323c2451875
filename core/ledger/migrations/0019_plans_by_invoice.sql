DROP VIEW IF EXISTS billonce.plan_effects, billonce.billed_amounts, billonce.billed_invoices;
DROP FUNCTION IF EXISTS billonce.merge_metadata;

-- A failed bill that is corrected to below Stripe's minimum is carried.
INSERT INTO billonce.moves VALUES ('failed', 'cancelled');

DELETE FROM billonce.drafts;
TRUNCATE billonce.draft_rows, billonce.draft_customers;
ALTER TABLE billonce.draft_rows
  ADD hash text COLLATE "C" NOT NULL,
  ADD is_settled boolean NOT NULL;
ALTER TABLE billonce.draft_customers DROP key, ADD credit jsonb;

-- What Stripe Billing collects by itself.
CREATE UNLOGGED TABLE billonce.draft_debts (
  plan_id text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  debt jsonb NOT NULL
);

-- Whether it adjusts or reopens, and what it leaves as not yet due.
ALTER TABLE billonce.plans ADD rules jsonb NOT NULL DEFAULT '{}';

-- The plan's source, frozen. Its bills are the difference between this and the ledger.
CREATE TABLE billonce.plan_customers (
  plan_id text NOT NULL,
  -- The Stripe id, or the source's own text if that names nobody.
  customer text COLLATE "C" NOT NULL,
  label text COLLATE "C" NOT NULL,
  alias text COLLATE "C",
  absence text,
  payment_method text,
  no_method_reason jsonb,
  rows jsonb NOT NULL,
  hashes text[] COLLATE "C" NOT NULL,
  stripe_debts jsonb,
  PRIMARY KEY (plan_id, customer)
);

ALTER TABLE billonce.plan_bills
  DROP CONSTRAINT plan_bills_status_check,
  ADD action text CHECK (action IN ('insert', 'amend', 'delete', 'refund')),
  -- The version of the bill that an amendment was decided on.
  ADD version integer,
  -- Null for what is not shown among the plan's bills.
  ADD effect text,
  ADD status_shown billonce.status,
  ADD before jsonb,
  ADD refund jsonb,
  -- A digest of all that the ledger knew of the customer when this was decided.
  ADD basis uuid;

-- Each period's latest plan can still be approved, unless it added invoices up or PostgreSQL cannot
-- hash one of its references.
INSERT INTO billonce.plan_customers
  (plan_id, customer, label, alias, absence, payment_method, rows, hashes)
SELECT plan_id, customer, min(label), min(alias),
  min(cause) FILTER (WHERE cause IN ('no_match', 'several_matches', 'deleted')), min(payment_method),
  jsonb_agg(details - 'references' || jsonb_strip_nulls(jsonb_build_object('line', lines[1],
    'hash', hash, 'reference', reference, 'amountMinor', amount_minor, 'currency', currency))),
  array_agg(hash)
FROM (
  SELECT DISTINCT ON (series, period) id, series, period FROM billonce.plans
  ORDER BY series, period, created_at DESC
) AS plans
JOIN billonce.plan_bills ON plan_id = id,
  LATERAL (SELECT details #>> '{references,0}') AS listed (reference),
  LATERAL (SELECT translate(left(encode(sha256(convert_to(coalesce(lower(btrim(reference) COLLATE "C"),
    concat_ws(E'\n', series, period, currency)), 'UTF8')), 'base64'), 12), '+/', '-_')) AS hashed (hash)
WHERE id NOT IN (SELECT plan_id FROM billonce.plan_bills
  WHERE jsonb_array_length(details -> 'references') > 1 OR details ->> 'references' ~ '[^\x01-\x7f]')
GROUP BY plan_id, customer;
