-- The invoices that a waiting correction takes off a bill, and that stand on a skipped one.
CREATE OR REPLACE FUNCTION billonce.skipped_invoices(bill billonce.bills)
RETURNS TABLE (hash text, amount_minor bigint) LANGUAGE sql STABLE SET enable_nestloop = on AS $$
  SELECT own.hash, "amountMinor" FROM jsonb_to_recordset(bill.details -> 'invoices')
    AS own (hash text COLLATE "C", recurrence integer, "amountMinor" bigint)
  WHERE NOT bill.closing #> '{terms,details,invoices}'
      @> jsonb_build_array(jsonb_build_object('hash', own.hash))
    AND EXISTS (
      SELECT FROM billonce.invoices JOIN billonce.bills ON key = ANY (bill_keys)
      WHERE (invoices.hash, invoices.customer, invoices.recurrence)
          = (own.hash, bill.customer, coalesce(own.recurrence, 0))
        AND status = 'skipped' AND NOT set_aside)
$$;

-- A payment in flight cannot be stopped, so a skip can come too late.
CREATE OR REPLACE FUNCTION billonce.record_overpayment() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  overpaid_minor constant bigint := CASE
    WHEN 'skipped' IN (old.status, old.closing ->> 'status') THEN new.amount_minor
    WHEN old.details -> 'invoices' = new.details -> 'invoices'
      THEN (SELECT sum(amount_minor) FROM billonce.skipped_invoices(old))
  END;
BEGIN
  IF coalesce(overpaid_minor, 0) <= 0 THEN RETURN NULL; END IF;
  INSERT INTO billonce.overpayments VALUES (new.key, least(overpaid_minor, new.amount_minor));
  INSERT INTO billonce.event_log (id, type, previous_status, amount_minor, refunded_minor, version,
    bill_key, currency, status, reason, payment_intent, needs, declined, data)
  SELECT billonce.event_id(new.key, 'paid_after_skip', new.payment_intent), 'bill.paid_after_skip',
    old.status, event.*
  FROM billonce.bill_event(new) AS event;
  RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS record_overpayment ON billonce.bills;
CREATE TRIGGER record_overpayment AFTER UPDATE ON billonce.bills FOR EACH ROW
  WHEN (new.status = 'paid' AND NOT billonce.was_paid(old.status)
    AND (old.closing IS NOT NULL OR old.status = 'skipped'))
  EXECUTE FUNCTION billonce.record_overpayment();

CREATE OR REPLACE VIEW billonce.open_overpayments AS
SELECT run_id, customer, payment_intent, currency,
  overpayments.amount_minor - refunded_minor AS amount_minor
FROM billonce.overpayments, LATERAL (SELECT * FROM billonce.bills WHERE key = bill_key LIMIT 1) AS bill
WHERE status = 'paid' AND refunded_minor < overpayments.amount_minor
  AND NOT EXISTS (SELECT FROM billonce.accepted_payments AS accepted
    WHERE (accepted.run_id, payment) = (bill.run_id, payment_intent));

-- A doubt about a payment that no bill holds, which only an operator can settle.
CREATE OR REPLACE FUNCTION billonce.may_be_accepted(difference billonce.differences)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT NOT difference.recorded AND difference.kind IN ('paid_twice', 'look_alike', 'paid_not_recorded')
$$;
