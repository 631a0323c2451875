/**
 * Gives each `Customer` of a plan whose bills have yet to be decided, or were decided on a ledger
 * that has changed since. Its parameters are the plan's id, series and period; the time from which
 * an equal payment is suspect; the time by which an earlier period must have been approved for its
 * equal bills not to be; and the start of the look-back.
 */
export const PLAN_INPUTS = `
  WITH listed AS NOT MATERIALIZED (
    SELECT * FROM billonce.plan_customers WHERE plan_id = $1
  ), names AS MATERIALIZED (
    -- A row that matched nobody is filed under the source's own text.
    SELECT customer, name COLLATE "C", hashes,
      rows @? '$[*] ? (!exists(@.reference))' AS has_unreferenced,
      rows @? '$[*] ? (@.amountMinor < 0)' AS has_credit
    FROM listed, unnest(ARRAY[customer, nullif(label, customer)]) AS name
    WHERE name IS NOT NULL AND EXISTS (SELECT FROM billonce.bills)
  ), hashes AS MATERIALIZED (
    SELECT customer, name, hash COLLATE "C" FROM names, unnest(hashes) AS hash
  ), billed AS NOT MATERIALIZED (
    SELECT bills.*, series, period, state, (series, period) = ($2, $3) AS is_here,
      CASE WHEN billonce.is_to_close(bills, runs) THEN billonce.closes_as(runs) END AS closes_as,
      billonce.counts_as_billed(status) AND coalesce(paid_at > $4, true)
        AND NOT (series = $2 AND runs.created_at <= $5) AS is_recent
    FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
  ), known AS MATERIALIZED (
    SELECT hashes.customer, unnest(bill_keys) AS key
    FROM hashes JOIN billonce.invoices ON (invoices.hash, invoices.customer) = (hashes.hash, name)
  ), source AS MATERIALIZED (
    SELECT EXISTS (
      SELECT FROM billed WHERE NOT is_here AND EXISTS (TABLE known) AND key IN (SELECT key FROM known)
    ) AS lists_older
  ), relevant AS MATERIALIZED (
    TABLE known
    UNION
    SELECT names.customer, unnest(bill_keys)
    FROM names JOIN billonce.invoices ON (hash, invoices.customer) = ('', name)
    UNION
    SELECT names.customer, key FROM names JOIN billed ON billed.customer = name
    WHERE is_here OR (series = $2 AND reason ->> 'code' = 'carried')
      OR (due_at IS NOT NULL AND (TABLE source))
      OR (is_recent AND (has_unreferenced OR NOT details ? 'references'))
      OR (has_credit AND (refunded_minor > 0 OR key IN (SELECT bill_key FROM billonce.refunds)))
  ), refunds AS (
    SELECT bill_key AS key, json_agg(json_build_object('part', part, 'amountMinor', amount_minor,
      'status', status, 'invoice', invoice, 'undo', undo) ORDER BY part) AS refunds
    FROM billonce.refunds WHERE status NOT IN ('failed', 'dropped', 'stopped') GROUP BY 1
  ), own_bills AS (
    SELECT relevant.customer, json_agg(json_build_object(
      'key', key, 'version', version, 'series', series, 'period', period, 'customer', billed.customer,
      'isRejectedRow', set_aside, 'amountMinor', amount_minor, 'currency', currency, 'details', details,
      'status', status, 'reason', reason, 'closing', closing, 'closesAs', closes_as,
      'intents', array_remove(canceled_intents || payment_intent::text, NULL),
      'hasLiveIntent', payment_intent IS NOT NULL AND due_at IS NOT NULL,
      'paidOn', (paid_at AT TIME ZONE 'UTC')::date, 'isRecent', is_recent, 'runState', state,
      'refundedMinor', refunded_minor, 'refunds', refunds) ORDER BY seq) AS bills
    FROM relevant JOIN billed USING (key) LEFT JOIN refunds USING (key) GROUP BY 1
  ), payments AS (
    SELECT customer, json_agg(payment ORDER BY created_at, payment ->> 'id') AS payments
    FROM billonce.other_payments 
    WHERE (created_at >= $6 OR payment ->> 'billKey' IS NOT NULL)
      AND customer IN (SELECT customer FROM listed) GROUP BY 1
  ), under_others AS MATERIALIZED (
    SELECT hash, min(ARRAY[billed.customer, series, period]) AS example,
      min(billed.customer) <> max(billed.customer) AS is_shared
    FROM (
      SELECT hash, unnest(bill_keys) AS key FROM billonce.invoices
      WHERE reference IS NOT NULL AND hash IN (SELECT hash FROM hashes) AND NOT EXISTS (
        SELECT FROM hashes WHERE (hashes.hash, name) = (invoices.hash, invoices.customer))
    ) AS filed JOIN billed USING (key)
    WHERE status = 'skipped' OR NOT (set_aside OR billonce.may_reopen(status) OR status = 'refunded')
    GROUP BY 1
  ), other_customers AS (
    SELECT customer, json_agg(json_build_object('hash', hash, 'customer', example[1],
      'series', example[2], 'period', example[3], 'isShared', is_shared) ORDER BY hash) AS others
    FROM hashes JOIN under_others USING (hash) WHERE name = customer GROUP BY 1
  ), last_bills AS (
    SELECT customer, json_agg(json_build_object(
      'currency', currency, 'period', period, 'amountMinor', amount_minor) ORDER BY currency) AS last
    FROM (
      SELECT DISTINCT ON (customer, currency) customer, currency, period, sum(amount_minor) AS amount_minor
      FROM billed
      WHERE series = $2 AND period < $3 AND NOT set_aside AND amount_minor > 0 AND billonce.was_owed(status)
        AND customer IN (SELECT customer FROM listed)
      GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 DESC
    ) AS latest GROUP BY 1
  ), earlier_matches AS (
    SELECT DISTINCT ON (alias) alias, bills.customer AS earlier_match
    FROM billonce.plans
    JOIN billonce.plan_bills ON plan_bills.plan_id = plans.id AND alias IS NOT NULL
    JOIN billonce.bills USING (plan_id, key)
    WHERE plans.id <> $1 AND matched_by = (SELECT matched_by FROM billonce.plans WHERE id = $1)
      AND NOT bills.set_aside AND plan_bills.status <> 'skipped'
      -- A match that was itself held, and never released, is no evidence.
      AND (plan_bills.status <> 'held' OR billonce.counts_as_billed(bills.status) OR bills.status = 'refunded')
    ORDER BY alias, plans.created_at DESC, bills.customer
  ), skipped_rows AS MATERIALIZED (
    SELECT customer AS label, amount_minor, currency FROM billed AS skipped
    WHERE is_here AND set_aside AND status = 'skipped' AND NOT details ? 'references'
      AND NOT EXISTS (SELECT FROM names WHERE name = skipped.customer)
      AND NOT EXISTS (SELECT FROM billonce.bills WHERE customer = skipped.customer AND NOT set_aside)
  ), equal_rows AS (
    SELECT customer, min(skipped_rows.label) AS equal_row
    FROM listed, jsonb_to_recordset(rows) AS each ("amountMinor" bigint, currency text), skipped_rows
    WHERE EXISTS (TABLE skipped_rows)
      AND ("amountMinor", each.currency) = (amount_minor, skipped_rows.currency)
    GROUP BY 1
  ), decided AS (
    SELECT customer, min(basis::text) AS basis, array_agg(key) AS keys, array_agg(cause) AS causes
    FROM billonce.plan_bills WHERE plan_id = $1 GROUP BY 1
  )
  SELECT customer AS id, label, alias, absence, payment_method AS "paymentMethod",
    no_method_reason AS "noMethodReason", rows, stripe_debts AS "stripeDebts", bills, payments,
    others AS "otherCustomers", last AS "lastBills", earlier_match AS "earlierMatch",
    equal_row AS "equalSkippedRow", (TABLE source) AS "listsOlderInvoices",
    present.basis, keys AS "earlierKeys", causes AS "earlierCauses"
  FROM listed LEFT JOIN own_bills USING (customer) LEFT JOIN payments USING (customer)
  LEFT JOIN other_customers USING (customer) LEFT JOIN last_bills USING (customer)
  LEFT JOIN earlier_matches USING (alias) LEFT JOIN equal_rows USING (customer)
  LEFT JOIN decided USING (customer),
    LATERAL (SELECT encode(substr(sha256(convert_to(concat_ws('|', bills, payments, others), 'UTF8')), 1, 16),
      'hex')::uuid) AS present (basis)
  WHERE decided.basis IS DISTINCT FROM present.basis::text
    -- Most rows of a long history are settled, and mean nothing to the ledger.
    AND (bills IS NOT NULL OR rows @? '$[*] ? (!exists(@.settled))')`;
