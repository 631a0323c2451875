-- Every `ListedPayment` that no bill holds or has cancelled, and that moves money, or is billonce's
-- and live or skipped.
CREATE OR REPLACE VIEW billonce.other_payments AS
SELECT customer, created_at, payment FROM billonce.unmatched_payments AS listed
WHERE NOT EXISTS (SELECT FROM billonce.bills WHERE payment_intent = listed.id)
  AND NOT EXISTS (
    SELECT FROM billonce.bills WHERE key = listed.bill_key AND listed.id = ANY (canceled_intents));

-- The ids of the suspected duplicates that a hold names, however its reasons are nested.
CREATE OR REPLACE FUNCTION billonce.suspected_payments(reason jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT DISTINCT id #>> '{}'
    FROM jsonb_path_query(reason, '$.** ? (@.code == "suspected_duplicate").payments[*]') AS id)
$$;
