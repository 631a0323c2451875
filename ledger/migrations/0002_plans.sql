-- Up Migration

CREATE TABLE billonce.plans (
  id text PRIMARY KEY,
  series text NOT NULL,
  period text NOT NULL,
  source text NOT NULL,
  -- Of the rows as read. A later plan of the period supersedes this one unless they share it.
  digest text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  created_by text NOT NULL
);
CREATE INDEX ON billonce.plans (series, period, created_at);

-- The plan's bills, frozen: one for each customer, and one for each row that is set aside.
CREATE TABLE billonce.plan_bills (
  plan_id text NOT NULL,
  key text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  -- The customer as the source wrote it.
  label text COLLATE "C" NOT NULL,
  set_aside boolean NOT NULL,
  lines integer[] NOT NULL,
  amount_minor bigint NOT NULL,
  currency text NOT NULL,
  details jsonb NOT NULL,
  -- The customer's default when the plan was made.
  payment_method text,
  status billonce.status NOT NULL CHECK (status IN ('pending', 'held', 'needs_customer', 'skipped')),
  reason text,
  PRIMARY KEY (plan_id, key)
);

-- A run has at most one set-aside row for each customer and currency.
CREATE FUNCTION billonce.set_aside_key(series text, period text, customer text, currency text)
RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT left(encode(sha256(convert_to(
    series || ':' || period || ':' || currency || ':' || customer, 'UTF8')), 'hex'), 32)
$$;

-- What approving a plan would do to each bill as it stands now. The plan shows this, and approval
-- carries it out.
--   new        there is no such bill yet
--   unchanged  the bill stays as it is, paid or not
--   reopened   a failed or cancelled bill starts again
--   corrected  an unpaid bill takes the new terms, once its PaymentIntent is seen canceled
--   too_late   the row differs from a bill that can no longer change, and is set aside
--   drops      the row leaves out an invoice of an unpaid bill, and is set aside
CREATE VIEW billonce.plan_effects AS
SELECT planned.*, bills.status AS bill_status, bills.amount_minor AS bill_amount_minor,
  bills.currency AS bill_currency,
  CASE
    WHEN bills.key IS NULL OR planned.set_aside THEN 'new'
    WHEN heading_for IN ('paid', 'processing', 'refunded', 'disputed', 'skipped') THEN
      CASE WHEN planned.amount_minor = 0 OR (same_sum AND NOT (adds_invoice AND had_invoices))
        THEN 'unchanged' ELSE 'too_late' END
    WHEN heading_for = 'cancelled' THEN 'reopened'
    WHEN drops_invoice AND NOT (same_sum AND NOT adds_invoice) THEN 'drops'
    WHEN heading_for = 'failed' THEN 'reopened'
    WHEN NOT same_sum OR (planned.details <> standing.details AND NOT drops_invoice) THEN 'corrected'
    WHEN heading_for = 'held' AND planned.status <> 'held' THEN 'corrected'
    ELSE 'unchanged'
  END AS effect
FROM billonce.plan_bills AS planned
LEFT JOIN billonce.bills USING (key)
-- A bill that waits for its PaymentIntent to be cancelled is judged by what it will then be.
CROSS JOIN LATERAL (
  SELECT CASE WHEN bills.due_at IS NOT NULL AND bills.status <> 'processing' THEN bills.closing END
) AS waiting (closing)
CROSS JOIN LATERAL (
  SELECT coalesce(waiting.closing ->> 'status', bills.status) AS heading_for,
    coalesce((waiting.closing #>> '{terms,amountMinor}')::bigint, bills.amount_minor) AS amount_minor,
    coalesce(waiting.closing #>> '{terms,currency}', bills.currency) AS currency,
    coalesce(waiting.closing #> '{terms,details}', bills.details) AS details
) AS standing
CROSS JOIN LATERAL (
  SELECT coalesce(standing.details -> 'references', '[]') AS before,
    coalesce(planned.details -> 'references', '[]') AS after
) AS invoices
CROSS JOIN LATERAL (
  SELECT (planned.amount_minor, planned.currency) = (standing.amount_minor, standing.currency)
      AS same_sum,
    before <> '[]' AS had_invoices,
    NOT before @> after AS adds_invoice,
    NOT after @> before AS drops_invoice
) AS compared;
