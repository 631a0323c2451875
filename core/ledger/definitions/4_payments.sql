-- Every `ListedPayment` that no bill holds or has cancelled, and that moves money, or is billonce's
-- and live or skipped. What an abandoned create left behind is never confirmed, and is left out.
CREATE OR REPLACE VIEW billonce.other_payments AS
SELECT customer, created_at, payment FROM billonce.unmatched_payments AS listed
WHERE NOT EXISTS (SELECT FROM billonce.bills WHERE payment_intent = listed.id)
  AND NOT EXISTS (
    SELECT FROM billonce.bills WHERE key = listed.bill_key AND (listed.id = ANY (canceled_intents)
      OR create_number > 1 AND payment @> '{"charge": null, "skipped": false}'));

-- Whether the customer's payments must be read before the bill is tried. Only a first try that
-- needed no release may go by the last search, and only while that is recent.
CREATE OR REPLACE FUNCTION billonce.try_is_late(bill billonce.bills, prior_status text, searched_at timestamptz)
RETURNS boolean LANGUAGE sql STABLE AS $$
  SELECT coalesce(prior_status, bill.status) <> 'pending' OR bill.attempt > 1
    OR bill.shown_payments IS NOT NULL OR coalesce(searched_at < now() - interval '15 minutes', true)
$$;

-- The ids of the suspected duplicates that a hold names, however its reasons are nested.
CREATE OR REPLACE FUNCTION billonce.suspected_payments(reason jsonb) RETURNS text[]
LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT DISTINCT id #>> '{}'
    FROM jsonb_path_query(reason, '$.** ? (@.code == "suspected_duplicate").payments[*]') AS id)
$$;
