-- The ledger already shows what a Stripe event says. An event that cannot be judged disagrees.
CREATE OR REPLACE FUNCTION billonce.agrees_with_event(bill billonce.bills, kind text, subject text, claim text)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce(CASE
    WHEN kind = 'new_method' THEN bill.due_at IS NULL OR bill.status = 'held'
      -- An event that names no method may be about a renewal.
      OR (bill.details ? 'paymentMethod' AND claim IS NOT NULL)
      OR (billonce.is_waiting(bill.status) AND bill.payment_method IS NULL
        AND (claim = bill.declined ->> 'paymentMethod' OR claim = ANY (bill.barred_methods)))
    WHEN bill.payment_intent IS DISTINCT FROM subject THEN true
    WHEN kind = 'reversed' THEN false
    WHEN kind = 'refunded' THEN bill.refunded_minor::text = claim
    WHEN billonce.was_paid(bill.status) THEN true
    WHEN kind = 'processing' THEN bill.status = 'processing' OR bill.charge = claim
      OR EXISTS (SELECT FROM billonce.attempts WHERE bill_key = bill.key AND charge = claim)
    -- A debit that fails late does so on the charge that was already known.
    WHEN kind = 'failed' THEN (bill.charge = claim AND bill.status <> 'processing')
      OR EXISTS (SELECT FROM billonce.attempts
        WHERE bill_key = bill.key AND charge = claim AND outcome = 'declined')
  END, false)
$$;
