-- The same request has the same key in any ledger. The amount is left out on purpose: with it, a
-- corrected command would refund again.
CREATE OR REPLACE FUNCTION billonce.refund_key(bill_key text, part integer) RETURNS text
LANGUAGE sql IMMUTABLE AS $$
  SELECT left(encode(sha256(convert_to(bill_key || ':refund:' || part, 'UTF8')), 'hex'), 32)
$$;
