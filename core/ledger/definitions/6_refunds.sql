-- The same request has the same key in any ledger. The amount is left out on purpose: with it, a
-- corrected command would refund again.
CREATE OR REPLACE FUNCTION billonce.refund_key(bill_key text, part integer) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT left(encode(sha256(convert_to(bill_key || ':refund:' || part, 'UTF8')), 'hex'), 32)
$$;

-- With null for the keys, a request is for the whole run.
CREATE OR REPLACE FUNCTION billonce.is_in_refund_scope(bill billonce.bills, run_id integer, keys text[])
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT bill.run_id = run_id AND NOT bill.set_aside AND billonce.is_chosen(bill, keys)
$$;

-- The bill has been paid through the refund's PaymentIntent, or never will be.
CREATE OR REPLACE FUNCTION billonce.payment_is_decided(bill billonce.bills, refund billonce.refunds)
RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT bill.due_at IS NULL OR bill.payment_intent IS DISTINCT FROM refund.payment_intent
$$;
