-- What Stripe has accepted of a bill's refunds that name an invoice, by the invoice's hash.
CREATE OR REPLACE FUNCTION billonce.refunds_by_invoice(of_bill text) RETURNS json
LANGUAGE sql STABLE AS $$
  SELECT json_object_agg(invoice, amount_minor) FROM (
    SELECT invoice, sum(amount_minor) AS amount_minor FROM billonce.refunds
    WHERE bill_key = of_bill AND invoice IS NOT NULL AND status IN ('pending', 'succeeded')
    GROUP BY invoice
  ) AS sums
$$;

-- Bills that were paid after a decline or a wait for the customer. Stripe does not say where a method
-- was saved, so any new one counts for the link if the customer had been given a link.
CREATE OR REPLACE VIEW billonce.recoveries AS
SELECT key, run_id, amount_minor, currency, (
  SELECT CASE
    WHEN paying.payment_method IS NULL THEN 'other'
    WHEN paying.payment_method IN (
      SELECT payment_method FROM billonce.attempts WHERE bill_key = key AND outcome = 'declined') THEN 'retry'
    WHEN EXISTS (
      SELECT FROM billonce.bill_events
      WHERE bill_key = key AND action = 'given a link' AND at <= paying.at
    ) OR EXISTS (
      SELECT FROM billonce.messages
      WHERE customer = bills.customer AND has_link AND status IN ('sent', 'unknown') AND at <= paying.at
        AND ((series, period) = (SELECT series, period FROM billonce.runs WHERE id = run_id)
          OR id IN (SELECT message_id FROM billonce.message_bills WHERE bill_key = key))
    ) THEN 'link'
    ELSE 'other' END
  FROM (
    -- Null if the customer finished the payment themselves.
    SELECT min(payment_method) AS payment_method, min(committed_at) AS at FROM billonce.attempts
    WHERE bill_key = key AND outcome = 'succeeded'
  ) AS paying
) AS recovered_by
FROM billonce.bills
WHERE paid_at IS NOT NULL AND key IN (
  SELECT bill_key FROM billonce.attempts WHERE outcome = 'declined'
  UNION ALL SELECT bill_key FROM billonce.bill_history WHERE from_status = 'needs_customer');

-- Unpaid bills whose customer had no e-mail address when they were last to be told of anything.
CREATE OR REPLACE VIEW billonce.bills_with_no_address AS
SELECT key, run_id, plan_id, customer FROM billonce.bills
WHERE (billonce.is_waiting(status) OR status = 'failed') AND NOT set_aside AND customer IN (
  SELECT customer FROM billonce.messages AS untold WHERE status = 'no_address' AND NOT EXISTS (
    SELECT FROM billonce.messages
    WHERE customer = untold.customer AND at > untold.at AND status <> 'no_address'));
