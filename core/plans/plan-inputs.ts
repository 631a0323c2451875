/**
 * Gives each `Customer` of a plan whose bills have yet to be decided, or were decided on a ledger
 * that has changed since. Its parameters are the plan's id, series and period; the time from which
 * an equal payment is suspect; the time by which an earlier period must have been approved for its
 * equal bills not to be; the start of the look-back; the series' last period, if it has one; and
 * the factor that makes an amount large, unless that guard is lifted.
 *
 * It needs `readByIndex`. Only the plan's own rows are joined. The ledger is reached by `= ANY` or by
 * a correlated subquery, which `OFFSET 0` keeps from becoming a join over all of its history.
 */
export const PLAN_INPUTS = `
  WITH listed AS NOT MATERIALIZED (
    SELECT * FROM billonce.plan_customers WHERE plan_id = $1
  ), here AS MATERIALIZED (
    SELECT id FROM billonce.runs WHERE (series, period) = ($2, $3)
  ), names AS NOT MATERIALIZED (
    -- A row that matched nobody is filed under the source's own text.
    SELECT customer, unnest(array_remove(ARRAY[customer, nullif(label, customer)], NULL)) COLLATE "C" AS name, rows
    FROM listed WHERE EXISTS (SELECT FROM billonce.bills)
  ), hashes AS MATERIALIZED (
    SELECT customer, name, hash, reference IS NOT NULL AS is_referenced, "amountMinor" < 0 AS is_credit,
      CASE WHEN name = customer AND "amountMinor" <> 0 AND settled IS NULL THEN reference END AS open_reference,
      "amountMinor" = 0 OR settled IS NOT NULL AS is_settled, "issuedOn" AS issued_on
    FROM names, jsonb_to_recordset(rows)
      AS each (hash text COLLATE "C", reference text COLLATE "C", "amountMinor" bigint, settled text, "issuedOn" date)
  ), billed AS NOT MATERIALIZED (
    SELECT bills.*, series, period, state, (series, period) = ($2, $3) AS is_here,
      CASE WHEN billonce.is_to_close(bills, runs) THEN billonce.closes_as(runs) END AS closes_as,
      billonce.counts_as_billed(status) AND coalesce(paid_at > $4, true)
        AND NOT (series = $2 AND runs.created_at <= $5) AS is_recent
    FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
  ), by_customer AS NOT MATERIALIZED (
    -- Each kind has its own index.
    SELECT * FROM billonce.bills WHERE NOT set_aside UNION ALL SELECT * FROM billonce.bills WHERE set_aside
  ), filed AS MATERIALIZED (
    SELECT hash, customer, reference, bill_keys FROM billonce.invoices
    WHERE hash = ANY (ARRAY(SELECT hash FROM hashes WHERE is_referenced))
  ), known AS MATERIALIZED (
    SELECT hashes.customer, unnest(bill_keys) AS key
    FROM hashes JOIN filed ON (filed.hash, filed.customer) = (hashes.hash, name)
    UNION ALL
    -- All of a run's rows without a reference have the same hash.
    SELECT customer, unnest(ARRAY(
      SELECT unnest(bill_keys) FROM billonce.invoices WHERE (hash, customer) = (hashes.hash, name)))
    FROM hashes WHERE NOT is_referenced
  ), source AS MATERIALIZED (
    SELECT EXISTS (
      SELECT FROM billonce.bills
      WHERE key = ANY (ARRAY(SELECT key FROM known)) AND run_id IS DISTINCT FROM (TABLE here)
    ) AS lists_older
  ), last_run AS MATERIALIZED (
    SELECT id FROM billonce.runs WHERE (series, period) = ($2, $7)
  ), usual_prefix AS MATERIALIZED (
    -- Where the last period's first bills agree on one, a row that has it needs no look at that period.
    SELECT min(prefix) FROM (
      SELECT substring(details #>> '{references,0}' FROM '^\\D*') COLLATE "C" FROM billonce.bills
      WHERE run_id = (TABLE last_run) ORDER BY seq LIMIT 100
    ) AS first_bills (prefix) HAVING min(prefix) = max(prefix)
  ), renumbered AS MATERIALIZED (
    -- This finds more than it must, and renumberedAmong has the last word.
    SELECT numberings.customer, key FROM (
      SELECT DISTINCT customer, substring(open_reference FROM '^\\D*') AS prefix FROM hashes
      WHERE EXISTS (TABLE last_run) AND CASE
        -- A range is much quicker than a regular expression. In ASCII, ':' follows the digits.
        WHEN open_reference >= (TABLE usual_prefix) || '0' AND open_reference < (TABLE usual_prefix) || ':' THEN false
        ELSE open_reference !~* '\\d[a-z]+\\d' END
    ) AS numberings, LATERAL (
      SELECT unnest(array_agg(key)) AS key FROM billonce.bills
      WHERE customer = numberings.customer AND run_id = (TABLE last_run) AND NOT set_aside
      HAVING bool_or(substring(details #>> '{references,0}' FROM '^\\D*') <> prefix)) AS found
  ), runs_of_series AS MATERIALIZED (
    SELECT id FROM billonce.runs WHERE series = $2
  ), needs_all_open_bills AS MATERIALIZED (
    SELECT (TABLE source) OR EXISTS (SELECT FROM hashes WHERE is_referenced AND is_settled)
  ), run_facts AS MATERIALIZED (
    -- A payment's time may be by Stripe's clock, hence the day to spare.
    SELECT id, series = $2 AND created_at <= $5 AS is_earlier_period,
      max(at) > $4::timestamptz - interval '1 day' AS has_changed,
      sum(bills) FILTER (WHERE billonce.is_chargeable(status) OR status IN ('held', 'processing')) > 0 AS is_open
    FROM billonce.runs JOIN billonce.tallies ON run_id = runs.id GROUP BY id
  ), runs_in_play AS MATERIALIZED (
    SELECT id FROM run_facts
    WHERE id = (TABLE here) OR is_open OR (has_changed AND NOT is_earlier_period)
  ), in_play AS MATERIALIZED (
    SELECT names.customer, key FROM names, LATERAL (
      SELECT key FROM by_customer
      WHERE customer = name AND run_id = ANY (ARRAY(TABLE runs_in_play)) AND (
        run_id = (TABLE here)
        OR (due_at IS NOT NULL AND ((TABLE needs_all_open_bills) OR run_id = ANY (ARRAY(TABLE runs_of_series))))
        OR (billonce.counts_as_billed(status) AND coalesce(paid_at > $4, true)
          AND run_id <> ALL (ARRAY(SELECT id FROM run_facts WHERE is_earlier_period))
          AND (NOT details ? 'references' OR rows @? '$[*] ? (!exists(@.reference))')))
      OFFSET 0) AS found
    WHERE EXISTS (TABLE runs_in_play)
  ), spelt_alike AS MATERIALIZED (
    -- The expression is that of the index invoices_by_digits. Spellings has the last word.
    SELECT customer, unnest(bill_keys) AS key FROM billonce.invoices
    WHERE reference IS NOT NULL
      AND right(regexp_replace(reference COLLATE "C", '[^1-9]+', '', 'g'), 12) || customer = ANY (ARRAY(
        SELECT right(regexp_replace(open_reference, '[^1-9]+', '', 'g'), 12) || customer
        FROM hashes WHERE open_reference IS NOT NULL))
  ), known_days AS MATERIALIZED (
    -- A new period's days are mostly new to the ledger, and then no customer is looked up.
    SELECT day FROM (SELECT DISTINCT issued_on FROM hashes) AS listed_days (day)
    WHERE (SELECT true FROM billonce.invoices WHERE issued_on = day LIMIT 1)
  ), dated_alike AS MATERIALIZED (
    SELECT customer, unnest(ARRAY(
      SELECT unnest(bill_keys) FROM billonce.invoices WHERE (issued_on, customer) = (days.issued_on, days.customer))) AS key
    FROM (
      SELECT DISTINCT customer, issued_on FROM hashes
      WHERE open_reference IS NOT NULL AND issued_on IN (TABLE known_days) AND EXISTS (TABLE known_days)
    ) AS days
  ), refunded AS MATERIALIZED (
    SELECT credited.customer, key FROM (SELECT DISTINCT customer, name FROM hashes WHERE is_credit) AS credited,
      LATERAL (
        SELECT key FROM by_customer WHERE customer = name AND (refunded_minor > 0
          OR (SELECT true FROM billonce.refunds WHERE bill_key = by_customer.key LIMIT 1))
        OFFSET 0) AS found
  ), standing AS MATERIALIZED (
    SELECT customer AS name, unnest(bill_keys) AS key FROM billonce.invoices WHERE hash = ''
    UNION ALL
    SELECT customer, key FROM billonce.bills
    WHERE reason ->> 'code' = 'carried' AND run_id = ANY (ARRAY(TABLE runs_of_series))
  ), relevant AS MATERIALIZED (
    TABLE known UNION TABLE in_play UNION TABLE spelt_alike UNION TABLE dated_alike
    UNION TABLE renumbered UNION TABLE refunded
    UNION SELECT customer, key FROM hashes JOIN standing USING (name) WHERE EXISTS (TABLE standing)
  ), own_bills AS MATERIALIZED (
    SELECT relevant.customer, jsonb_agg(currency) AS currencies, json_agg(json_build_object(
      'key', key, 'version', version, 'series', series, 'period', period, 'customer', billed.customer,
      'isRejectedRow', set_aside, 'amountMinor', amount_minor, 'currency', currency, 'details', details,
      'status', status, 'reason', reason, 'closing', closing, 'closesAs', closes_as,
      'intents', array_remove(canceled_intents || payment_intent::text, NULL),
      'hasLiveIntent', payment_intent IS NOT NULL AND due_at IS NOT NULL,
      'paidOn', (paid_at AT TIME ZONE 'UTC')::date, 'isRecent', is_recent, 'runState', state,
      'refundedMinor', refunded_minor, 'refunds', (
        SELECT json_agg(json_build_object('part', part, 'amountMinor', amount_minor,
          'status', status, 'invoice', invoice, 'undo', undo) ORDER BY part)
        FROM billonce.refunds WHERE bill_key = billed.key AND status NOT IN ('failed', 'dropped', 'stopped'))
      ) ORDER BY seq) AS bills
    FROM relevant JOIN billed USING (key) WHERE billed.key = ANY (ARRAY(SELECT key FROM relevant)) GROUP BY 1
  ), foreign_keys AS MATERIALIZED (
    SELECT hash, unnest(bill_keys) AS key FROM filed
    WHERE reference IS NOT NULL AND EXISTS (TABLE filed) AND NOT EXISTS (
      SELECT FROM hashes WHERE (hashes.hash, name) = (filed.hash, filed.customer))
  ), under_others AS MATERIALIZED (
    SELECT hash, min(ARRAY[billed.customer, series, period]) AS example,
      min(billed.customer) <> max(billed.customer) AS is_shared
    FROM foreign_keys JOIN billed USING (key)
    WHERE billed.key = ANY (ARRAY(SELECT key FROM foreign_keys))
      AND (status = 'skipped' OR NOT (set_aside OR billonce.may_reopen(status) OR status = 'refunded'))
    GROUP BY 1
  ), other_customers AS MATERIALIZED (
    SELECT customer, json_agg(json_build_object('hash', hash, 'customer', example[1],
      'series', example[2], 'period', example[3], 'isShared', is_shared) ORDER BY hash) AS others
    FROM hashes JOIN under_others USING (hash) WHERE name = customer AND EXISTS (TABLE under_others) GROUP BY 1
  ), skipped_rows AS MATERIALIZED (
    SELECT customer AS label, amount_minor, currency FROM billonce.bills AS skipped
    WHERE run_id = (TABLE here) AND set_aside AND status = 'skipped' AND NOT details ? 'references'
      AND NOT EXISTS (SELECT FROM hashes WHERE name = skipped.customer)
      AND NOT EXISTS (SELECT FROM billonce.bills WHERE customer = skipped.customer AND NOT set_aside OFFSET 0)
  ), equal_rows AS MATERIALIZED (
    SELECT customer, min(skipped_rows.label) AS equal_row
    FROM listed, jsonb_to_recordset(rows) AS each ("amountMinor" bigint, currency text), skipped_rows
    WHERE EXISTS (TABLE skipped_rows)
      AND ("amountMinor", each.currency) = (amount_minor, skipped_rows.currency)
    GROUP BY 1
  ), owed AS NOT MATERIALIZED (
    SELECT customer, run_id, currency, amount_minor, period,
      json_build_object('currency', currency, 'period', period, 'amountMinor', amount_minor) AS bill
    FROM billonce.bills, LATERAL (SELECT CASE run_id WHEN (TABLE last_run) THEN $7
      ELSE (SELECT period FROM billonce.runs WHERE id = run_id AND series = $2) END) AS run (period)
    WHERE NOT set_aside AND amount_minor > 0 AND billonce.was_owed(status)
  ), decided AS MATERIALIZED (
    SELECT customer, array_agg(key) AS keys, array_agg(cause) AS causes,
      -- A customer whose terms are gone is decided again.
      CASE WHEN bool_and(details IS NOT NULL) OR EXISTS (SELECT FROM billonce.plan_terms WHERE plan_id = $1)
        THEN min(basis::text) END AS basis
    FROM billonce.plan_bills WHERE plan_id = $1 GROUP BY 1
  )
  SELECT customer AS id, label, alias, absence, payment_method AS "paymentMethod",
    no_method_reason AS "noMethodReason", rows, stripe_debts AS "stripeDebts", bills, payments,
    others AS "otherCustomers", equal_row AS "equalSkippedRow", (TABLE source) AS "listsOlderInvoices",
    present.basis, keys AS "earlierKeys", causes AS "earlierCauses",
    CASE WHEN $7::text IS NULL OR $8::float8 IS NULL THEN NULL
    -- Most customers have one row, which one bill of the last period shows not to be large.
    WHEN bills IS NULL AND jsonb_array_length(rows) = 1 AND EXISTS (
      SELECT FROM owed WHERE customer = listed.customer AND run_id = (TABLE last_run)
        AND currency = rows -> 0 ->> 'currency' AND amount_minor * $8 > (rows -> 0 -> 'amountMinor')::bigint
      OFFSET 0) THEN NULL
    -- Older periods are read only for a currency that the last one lacks.
    ELSE coalesce((
      SELECT json_agg(bill) FROM owed WHERE customer = listed.customer AND run_id = (TABLE last_run)
      HAVING jsonb_agg(currency) @> (jsonb_path_query_array(rows, '$[*].currency') || coalesce(currencies, '[]'))
    ), (
      SELECT json_agg(bill) FROM owed WHERE customer = listed.customer AND period < $3
    )) END AS "earlierBills",
    CASE WHEN alias IS NOT NULL AND EXISTS (
      SELECT FROM billonce.aliases WHERE alias = listed.alias AND customer <> listed.customer OFFSET 0
    ) THEN billonce.earlier_match($1, alias) END AS "earlierMatch"
  FROM listed LEFT JOIN own_bills USING (customer)
  LEFT JOIN billonce.other_payments_of($1, $6) USING (customer)
  LEFT JOIN other_customers USING (customer) LEFT JOIN equal_rows USING (customer)
  LEFT JOIN decided USING (customer),
    LATERAL (SELECT CASE WHEN num_nonnulls(bills, payments, others) = 0 THEN billonce.no_history()
      ELSE encode(substr(sha256(convert_to(concat_ws('|', bills, payments, others), 'UTF8')), 1, 16), 'hex')::uuid
    END) AS present (basis)
  WHERE decided.basis IS DISTINCT FROM present.basis::text
    -- Most rows of a long history are settled, and mean nothing to the ledger.
    AND (bills IS NOT NULL OR rows @? '$[*] ? (!exists(@.settled))')`;
