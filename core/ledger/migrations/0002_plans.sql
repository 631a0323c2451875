-- Up Migration

CREATE TABLE billonce.plans (
  id text PRIMARY KEY,
  series text NOT NULL,
  period text NOT NULL,
  source text NOT NULL,
  -- Of the rows as read. A later plan of the period supersedes this one unless they share it.
  digest text NOT NULL,
  created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  created_by text NOT NULL,
  -- How rows were matched with customers: id, email, name or metadata:KEY.
  matched_by text NOT NULL DEFAULT 'id',
  -- What the reader left out and decided, and the guards that were lifted.
  remarks jsonb NOT NULL DEFAULT '{"ignored": {}, "notes": [], "overrides": []}'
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
  -- The kind of reason, for counting.
  cause text,
  -- The e-mail, name or key that found the customer, as it was compared.
  alias text COLLATE "C",
  PRIMARY KEY (plan_id, key)
);

-- A plan in the making. These three tables are scratch space: they write no log, and a crash empties
-- them together, so a draft that is still here has all its rows.
CREATE UNLOGGED TABLE billonce.drafts (
  plan_id text COLLATE "C" PRIMARY KEY,
  alive_at timestamptz NOT NULL DEFAULT now()
);

CREATE UNLOGGED TABLE billonce.draft_rows (
  amount_minor bigint NOT NULL,
  line integer NOT NULL,
  plan_id text COLLATE "C" NOT NULL,
  label text COLLATE "C" NOT NULL,
  -- The label without its case and spacing.
  folded text COLLATE "C" NOT NULL,
  currency text COLLATE "C" NOT NULL,
  reference text COLLATE "C",
  details jsonb NOT NULL
);

CREATE UNLOGGED TABLE billonce.draft_customers (
  plan_id text COLLATE "C" NOT NULL,
  -- What a row must say to mean this customer.
  alias text COLLATE "C" NOT NULL,
  customer text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  payment_method text,
  absence text CHECK (absence IN ('deleted', 'no_match'))
);

-- One object from an array of them. Values that differ are listed, as far as Stripe has room.
CREATE FUNCTION billonce.merge_metadata(objects jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT jsonb_object_agg(key, listed) FROM (
    SELECT key, left(string_agg(DISTINCT value COLLATE "C", ', '), 500) AS listed
    FROM jsonb_array_elements(objects) AS objects (object), jsonb_each_text(object) AS entry (key, value)
    GROUP BY key
  ) AS entries
$$;

-- A run has at most one set-aside row for each customer, currency and set of invoices.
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
  bills.currency AS bill_currency, effect,
  -- The row's bill once the plan is approved.
  CASE WHEN effect = 'unchanged' THEN heading_for WHEN effect IN ('too_late', 'drops') THEN 'held'
    ELSE planned.status END AS status_after,
  CASE effect WHEN 'unchanged' THEN standing.amount_minor ELSE planned.amount_minor END
    AS amount_minor_after,
  CASE effect WHEN 'unchanged' THEN standing.currency ELSE planned.currency END AS currency_after,
  CASE effect
    WHEN 'unchanged' THEN coalesce(waiting.closing ->> 'reason', bills.reason)
    WHEN 'too_late' THEN 'differs from a bill that is already ' || heading_for
      || ': bill what is still owed under another --series, then skip this row'
    WHEN 'drops' THEN 'leaves out an invoice of an unpaid bill: list all its invoices, '
      || 'or bill what is still owed under another --series, then skip this row'
    ELSE planned.reason
  END AS reason_after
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
) AS compared
CROSS JOIN LATERAL (
  SELECT CASE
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
) AS judged;
