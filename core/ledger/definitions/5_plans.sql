-- Merges an array of metadata objects into one. Values that differ are listed, as far as Stripe has room.
CREATE OR REPLACE FUNCTION billonce.merge_metadata(objects jsonb) RETURNS jsonb
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT jsonb_object_agg(key, listed) FROM (
    SELECT key, left(string_agg(DISTINCT value COLLATE "C", ', '), 500) AS listed
    FROM jsonb_array_elements(objects) AS objects (object), jsonb_each_text(object) AS entry (key, value)
    GROUP BY key
  ) AS entries
$$;

-- A run has at most one rejected row for each customer, currency and set of invoices.
CREATE OR REPLACE FUNCTION billonce.set_aside_key(series text, period text, customer text, currency text)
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
--   too_late   the row differs from a bill that can no longer change, and is rejected
--   drops      the row leaves out an invoice of an unpaid bill, and is rejected
CREATE OR REPLACE VIEW billonce.plan_effects AS
SELECT planned.*, bills.status AS bill_status, bills.amount_minor AS bill_amount_minor,
  bills.currency AS bill_currency, effect,
  -- The row's bill once the plan is approved.
  CASE WHEN effect = 'unchanged' THEN heading_for WHEN effect IN ('too_late', 'drops') THEN 'held'
    ELSE planned.status END AS status_after,
  CASE effect WHEN 'unchanged' THEN terms.amount_minor ELSE planned.amount_minor END
    AS amount_minor_after,
  CASE effect WHEN 'unchanged' THEN terms.currency ELSE planned.currency END AS currency_after,
  CASE effect
    WHEN 'unchanged' THEN coalesce(nullif(waiting.closing -> 'reason', 'null'), bills.reason)
    WHEN 'too_late' THEN to_jsonb('differs from a bill that is already ' || heading_for
      || ': bill what is still owed under another --series, then skip this row'::text)
    WHEN 'drops' THEN to_jsonb('leaves out an invoice of an unpaid bill: list all its invoices, '
      || 'or bill what is still owed under another --series, then skip this row'::text)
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
) AS terms
CROSS JOIN LATERAL (
  SELECT coalesce(terms.details -> 'references', '[]') AS before,
    coalesce(planned.details -> 'references', '[]') AS after
) AS invoices
CROSS JOIN LATERAL (
  SELECT (planned.amount_minor, planned.currency) = (terms.amount_minor, terms.currency)
      AS same_sum,
    before <> '[]' AS had_invoices,
    NOT before @> after AS adds_invoice,
    NOT after @> before AS drops_invoice
) AS compared
CROSS JOIN LATERAL (
  SELECT CASE
    WHEN bills.key IS NULL OR planned.set_aside THEN 'new'
    WHEN billonce.was_paid(heading_for) OR heading_for IN ('processing', 'skipped') THEN
      CASE WHEN planned.amount_minor = 0 OR (same_sum AND NOT (adds_invoice AND had_invoices))
        THEN 'unchanged' ELSE 'too_late' END
    WHEN heading_for = 'cancelled' THEN 'reopened'
    WHEN drops_invoice AND NOT (same_sum AND NOT adds_invoice) THEN 'drops'
    WHEN heading_for = 'failed' THEN 'reopened'
    WHEN NOT same_sum OR (planned.details <> terms.details AND NOT drops_invoice) THEN 'corrected'
    WHEN heading_for = 'held' AND planned.status <> 'held' THEN 'corrected'
    ELSE 'unchanged'
  END AS effect
) AS judged;

-- What the duplicate guard compares a plan with, when it is made and again when it is approved.
-- `changed_at` tells the approval what is new since. An unmatched payment has no series or period.
CREATE OR REPLACE VIEW billonce.billed_amounts AS
SELECT key, customer, amount_minor, currency, series, period, payment_intent, paid_at, changed_at
FROM billonce.bills JOIN billonce.runs ON runs.id = run_id WHERE billonce.counts_as_billed(status)
UNION ALL
SELECT "billKey" COLLATE "C", customer, "amountMinor", currency, NULL, NULL, id COLLATE "C", created_at, created_at
FROM billonce.other_payments, jsonb_to_record(payment) AS listed (id text, "billKey" text,
  "amountMinor" bigint, currency text, status text, "refundedMinor" bigint)
WHERE status IN ('succeeded', 'processing') AND "refundedMinor" < "amountMinor";

-- The same for invoices. Those of a held bill count, since a release would charge them.
CREATE OR REPLACE VIEW billonce.billed_invoices AS
SELECT key, customer, series, period, paid_at, changed_at, jsonb_array_elements_text(
  coalesce(details -> 'references', '[]') || coalesce(closing #> '{terms,details,references}', '[]')
) AS reference
FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
WHERE NOT set_aside AND (billonce.counts_as_billed(status) OR status = 'held');
