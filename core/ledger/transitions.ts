/**
 * Every statement that changes a bill's status, or decides what it will be. Each raises `version`, so
 * that a decision made on an older reading is refused. A trigger refuses any move not in `MOVES`.
 */
export const TRANSITIONS = {
  /** Any move that code decided, as `applyOutcome` does, unless the bill was written meanwhile. */
  save: `
    WITH saved AS (
      UPDATE billonce.bills SET
        version = bills.version + 1, status = given.status, reason = given.reason,
        plan_id = terms ->> 'planId', amount_minor = (terms ->> 'amountMinor')::bigint,
        currency = terms ->> 'currency', details = terms -> 'details',
        due_at = coalesce(to_timestamp("dueAtMs" / 1000.0),
          CASE given.status WHEN 'held' THEN timestamptz 'infinity' END),
        closing = given.closing, create_number = "createNumber", payment_intent = "paymentIntent",
        intent_created_at = coalesce(to_timestamp("intentCreatedAtMs" / 1000), intent_created_at),
        canceled_intents = "canceledIntents", charge = given.charge, attempt = given.attempt,
        payment_method = "paymentMethod", declined = given.declined,
        barred_methods = "blockedMethods", faults = given.faults,
        refunded_minor = "refundedMinor",
        charged_at = coalesce(charged_at, to_timestamp("chargedAtMs" / 1000)),
        paid_at = CASE given.status WHEN 'paid'
          THEN coalesce(paid_at, to_timestamp("intentCreatedAtMs" / 1000), now()) ELSE paid_at END
      FROM json_to_recordset($1) AS given (
        place integer, key text, version integer, status text, reason jsonb, terms jsonb,
        "dueAtMs" bigint, closing jsonb, "createNumber" integer, "paymentIntent" text,
        "intentCreatedAtMs" bigint, "canceledIntents" text[], charge text, attempt integer,
        "paymentMethod" text, declined jsonb, "blockedMethods" text[], faults integer,
        "refundedMinor" bigint, "chargedAtMs" bigint, "closesAttempt" jsonb)
      WHERE bills.key = ANY ($2) AND (bills.key, bills.version) = (given.key, given.version)
      RETURNING place, bills.key, "closesAttempt" AS result
    ), closed AS (
      UPDATE billonce.attempts SET
        closed_at = now(), outcome = result ->> 'outcome', reason = result ->> 'reason',
        charge = result ->> 'charge', request_id = coalesce(result ->> 'requestId', request_id)
      FROM saved
      WHERE result IS NOT NULL AND (bill_key, number) = (key, (result ->> 'number')::integer)
    )
    SELECT place FROM saved`,

  /** To `unknown`, for the one caller that commits a claimed attempt. */
  commitAttempt: `
    WITH allowed AS (
      SELECT place, key, attempt, series, period, status, payment_intent, payment_method,
        details ->> 'mandate' AS mandate, details ? 'invoices' AS "expandsCharge"
      FROM unnest($1::text[], $2::integer[]) WITH ORDINALITY AS wanted (key, attempt, place)
      JOIN billonce.bills USING (key, attempt)
      JOIN billonce.runs ON runs.id = run_id
      WHERE billonce.may_charge(runs) AND billonce.may_be_charged(bills)
        AND payment_intent IS NOT NULL AND payment_method IS NOT NULL
      ORDER BY key FOR UPDATE OF bills
    ), committed AS (
      UPDATE billonce.attempts SET committed_at = now(), prior_status = status,
        payment_intent = allowed.payment_intent, payment_method = allowed.payment_method
      FROM allowed
      WHERE (bill_key, number) = (key, attempt) AND committed_at IS NULL
      RETURNING place, key, attempt, series, period, mandate, "expandsCharge",
        allowed.payment_intent AS "paymentIntent", allowed.payment_method AS "paymentMethod"
    ), marked AS (
      UPDATE billonce.bills SET version = version + 1, status = 'unknown'
      WHERE key = ANY (ARRAY(SELECT key FROM committed))
    )
    SELECT * FROM committed`,

  /** To `failed`, `cancelled` or `skipped`. With a PaymentIntent, once that is seen `canceled`. */
  close: `
    UPDATE billonce.bills SET version = version + 1,
      status = CASE WHEN payment_intent IS NULL THEN decided.status ELSE bills.status END,
      reason = CASE WHEN payment_intent IS NULL THEN decided.reason ELSE bills.reason END,
      due_at = CASE WHEN payment_intent IS NOT NULL THEN now() END,
      closing = CASE WHEN payment_intent IS NOT NULL THEN coalesce(closing, '{}')
        || jsonb_build_object('status', decided.status, 'reason', decided.reason) END
    FROM unnest($1::text[], $2::text[], $3::jsonb[]) AS decided (key, status, reason)
    WHERE bills.key = decided.key`,

  /** To `retrying`, due now. Unlike `needs_customer`, that lets the method last declined be tried. */
  retry: `
    WITH chosen AS (
      SELECT key, seq, customer, amount_minor AS "amountMinor", currency
      FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
      WHERE run_id = $1 AND billonce.is_chosen(bills, $2) AND seq > $3
        AND billonce.is_waiting(status) AND billonce.is_undecided(bills, runs)
      ORDER BY seq LIMIT $4 FOR UPDATE OF bills
    ), changed AS (
      UPDATE billonce.bills SET version = version + 1, status = 'retrying', due_at = least(due_at, now())
      WHERE key = ANY (ARRAY(SELECT key FROM chosen))
    ), recorded AS (
      INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
      SELECT key, 'retried', $5, $6 FROM chosen
    )
    SELECT * FROM chosen ORDER BY seq`,

  /** From `held` to `pending`. The method that planning found is dropped: it may be weeks old. */
  release: `
    WITH chosen AS (
      SELECT key, seq, customer, amount_minor AS "amountMinor", currency
      FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
      WHERE run_id = $1 AND billonce.is_chosen(bills, $2) AND seq > $3
        AND billonce.is_releasable(bills, runs)
      ORDER BY seq LIMIT $4 FOR UPDATE OF bills
    ), changed AS (
      UPDATE billonce.bills SET version = version + 1, status = 'pending', reason = NULL,
        due_at = now(), payment_method = NULL,
        shown_payments = coalesce(shown_payments, '{}') || billonce.suspected_payments(reason)
      WHERE key = ANY (ARRAY(SELECT key FROM chosen))
    ), recorded AS (
      INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
      SELECT key, 'released', $5, $6 FROM chosen
    )
    SELECT * FROM chosen ORDER BY seq`,

  /** To `held`. A bill that is in flight or closing is only put off. */
  holdAfterBug: `
    UPDATE billonce.bills SET version = version + 1, reason = to_jsonb($2::text),
      (status, due_at) = (
        SELECT CASE WHEN at_rest THEN 'held' ELSE status END,
          CASE WHEN at_rest THEN 'infinity' ELSE now() + $3 * interval '1 ms' END
        FROM (SELECT closing IS NULL AND NOT billonce.is_in_flight(status)) AS bill (at_rest))
    WHERE key = $1 AND isfinite(due_at)`,

  /** To what plan `$2` makes of a bill with no PaymentIntent. A bill of another run keeps its plan. */
  restart: `
    UPDATE billonce.bills SET version = bills.version + 1,
      plan_id = CASE run_id WHEN $1 THEN planned.plan_id ELSE bills.plan_id END,
      amount_minor = planned.amount_minor, currency = planned.currency, details = planned.details,
      status = planned.status, reason = planned.reason,
      due_at = billonce.first_due_at(planned.status), closing = NULL,
      payment_method = planned.payment_method, faults = 0,
      -- A create or a claim that is under way on the old terms comes to nothing.
      create_number = create_number + 1,
      attempt = attempt + (SELECT count(*) FROM billonce.attempts
        WHERE (bill_key, number) = (bills.key, attempt))
    FROM billonce.plan_bills AS planned
    WHERE planned.plan_id = $2 AND action = 'amend' AND bills.key = planned.key
      -- Only for speed, here and below: see readByIndex.
      AND bills.key = ANY (ARRAY(SELECT key FROM billonce.plan_bills WHERE plan_id = $2 AND action = 'amend'))
      AND payment_intent IS NULL`,

  /**
   * The same for a bill with a PaymentIntent, once that is seen `canceled`. A debit in flight cannot
   * be cancelled, so for one this decides what follows if it fails.
   */
  correct: `
    UPDATE billonce.bills SET version = bills.version + 1,
      due_at = CASE bills.status WHEN 'processing' THEN due_at ELSE now() END,
      closing = CASE WHEN (bills.status, planned.status) <> ('processing', 'pending') THEN
        jsonb_build_object('status', replace(planned.status, 'needs_customer', 'pending'),
          'reason', planned.reason)
        || CASE WHEN (bills.status, planned.status) = ('processing', 'skipped')
          OR (planned.amount_minor, planned.currency, planned.details)
            = (bills.amount_minor, bills.currency, bills.details) THEN '{}'
        ELSE jsonb_build_object('terms', jsonb_build_object(
          'planId', CASE run_id WHEN $1 THEN planned.plan_id ELSE bills.plan_id END,
          'amountMinor', planned.amount_minor, 'currency', planned.currency, 'details', planned.details))
        END
      END
    FROM billonce.plan_bills AS planned
    WHERE planned.plan_id = $2 AND action = 'amend' AND bills.key = planned.key
      AND bills.key = ANY (ARRAY(SELECT key FROM billonce.plan_bills WHERE plan_id = $2 AND action = 'amend'))
      AND payment_intent IS NOT NULL AND due_at IS NOT NULL`,
} as const;
