/** Conditions that several queries share. They expect the tables under their own names. */

/** The gate on every claim and every attempt. */
export const RUN_MAY_CHARGE = `(runs.state = 'active'
  AND runs.verified_in IS NOT DISTINCT FROM (SELECT billonce.database_epoch()))`;

export const BILL_MAY_BE_CHARGED = `(bills.due_at <= now() AND bills.closing IS NULL
  AND bills.status IN ('pending', 'unknown', 'retrying', 'needs_customer'))`;

/** A stopped run still follows money that may be moving, and cancels what it was told to. */
export const BILL_IS_WORKED = `(${RUN_MAY_CHARGE} OR bills.closing IS NOT NULL
  OR bills.status IN ('unknown', 'processing'))`;

/** No decision to stop collecting is yet waiting on the bill. A waiting correction is none. */
const BILL_IS_COLLECTED = `(bills.due_at IS NOT NULL
  AND coalesce(bills.closing ->> 'status', 'pending') IN ('pending', 'held'))`;

/** When a retry would have fallen due, had none of the bill's tries been kept waiting. */
const RETRY_WAS_DUE = `(
  SELECT coalesce(min(tries.fell_due_at) FILTER (WHERE tries.number = bills.attempt), bills.due_at)
    - coalesce(sum(tries.committed_at - tries.fell_due_at)
      FILTER (WHERE tries.prior_status IN ('pending', 'retrying')), '0')
  FROM billonce.attempts AS tries WHERE tries.bill_key = bills.key)`;

/** The bill has yet to have a try, or a look, that belongs inside the window. */
const BILL_IS_OWED_A_TRY = `(bills.closing IS NULL AND CASE bills.status
  WHEN 'retrying' THEN ${RETRY_WAS_DUE} < runs.collect_until
  WHEN 'needs_customer' THEN bills.due_at < runs.collect_until OR bills.faults > 0
  ELSE false END)`;

/**
 * An outage never fails a bill, so the window's end spares those that have had no answer or are owed
 * a try. A person's pause is no outage.
 */
export const BILL_IS_TO_CLOSE = `(${BILL_IS_COLLECTED} AND (runs.state IN ('cancelled', 'revoked')
  OR (runs.collect_until <= now() AND bills.status IN ('held', 'retrying', 'needs_customer')
    AND (coalesce(runs.paused_by IN ('operator', 'signal'), false) OR NOT ${BILL_IS_OWED_A_TRY}))))`;
