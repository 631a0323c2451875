-- Up Migration

-- Who may lift a pause depends on who made it.
ALTER TABLE billonce.runs ADD paused_by text CHECK (paused_by IN ('operator', 'signal', 'billonce'));
UPDATE billonce.runs SET paused_by = coalesce((
  SELECT CASE actor WHEN 'a Temporal signal' THEN 'signal' WHEN 'billonce' THEN 'billonce' END
  FROM billonce.run_events WHERE run_id = runs.id AND action = 'paused' ORDER BY id DESC LIMIT 1
), 'operator') WHERE state = 'paused';
ALTER TABLE billonce.runs
  ADD CONSTRAINT a_pause_has_an_owner CHECK ((state = 'paused') = (paused_by IS NOT NULL));

-- The time from then until the attempt was committed is what an outage cost.
ALTER TABLE billonce.attempts ADD fell_due_at timestamptz;

-- Workers sign the outcomes that they pass through Temporal with this.
CREATE TABLE billonce.signing_key (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  secret text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text
);
INSERT INTO billonce.signing_key DEFAULT VALUES;

-- Each running worker's latest heartbeat.
CREATE TABLE billonce.workers (
  id uuid PRIMARY KEY,
  task_queue text NOT NULL,
  seen_at timestamptz NOT NULL,
  -- What keeps it from working: a list of {cause, remedy, workflowId?}.
  stalls jsonb NOT NULL
);

-- With no replica identity, a table in a publication refuses every update and delete.
ALTER TABLE billonce.tallies REPLICA IDENTITY FULL;
ALTER TABLE billonce.differences REPLICA IDENTITY FULL;
ALTER TABLE billonce.bill_events REPLICA IDENTITY FULL;

CREATE OR REPLACE VIEW billonce.plan_effects AS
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
  END AS reason_after,
  lifts_closing
FROM billonce.plan_bills AS planned
LEFT JOIN billonce.bills USING (key)
-- A debit on its way cannot be stopped, so a stop or a correction waits for it to fail. A plan that
-- lists the bill as it is being paid lifts that. Only a skip stays.
CROSS JOIN LATERAL (
  SELECT bills.status = 'processing' AND bills.closing ->> 'status' <> 'skipped'
    AND planned.status IN ('pending', 'needs_customer')
    AND (planned.amount_minor, planned.currency, planned.details)
      = (bills.amount_minor, bills.currency, bills.details)
) AS lifted (lifts_closing)
-- A bill that waits for its PaymentIntent to be cancelled is judged by what it will then be.
CROSS JOIN LATERAL (
  SELECT CASE WHEN bills.due_at IS NULL OR lifts_closing THEN NULL
    WHEN bills.status <> 'processing' OR bills.closing ->> 'status' <> 'skipped' THEN bills.closing END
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
