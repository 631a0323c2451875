-- What Stripe has accepted of a bill's refunds that name an invoice, by the invoice's hash.
CREATE OR REPLACE FUNCTION billonce.refunds_by_invoice(of_bill text) RETURNS json
LANGUAGE sql STABLE AS $$
  SELECT json_object_agg(invoice, amount_minor) FROM (
    SELECT invoice, sum(amount_minor) AS amount_minor FROM billonce.refunds
    WHERE bill_key = of_bill AND invoice IS NOT NULL AND status IN ('pending', 'succeeded')
    GROUP BY invoice
  ) AS sums
$$;
