/** Conditions that several queries share. They expect the tables under their own names. */

/** The gate on every claim and every attempt. */
export const RUN_MAY_CHARGE = `(runs.state = 'active'
  AND runs.verified_in IS NOT DISTINCT FROM (SELECT billonce.incarnation()))`;

export const BILL_MAY_BE_CHARGED = `(bills.due_at <= now() AND bills.closing IS NULL
  AND bills.status IN ('pending', 'unknown', 'retrying', 'needs_customer'))`;

/** A stopped run still follows money that may be moving, and cancels what it was told to. */
export const BILL_IS_WORKED = `(${RUN_MAY_CHARGE} OR bills.closing IS NOT NULL
  OR bills.status IN ('unknown', 'processing'))`;

/** No decision to stop collecting is yet waiting on the bill. A waiting correction is none. */
const BILL_IS_COLLECTED = `(bills.due_at IS NOT NULL
  AND coalesce(bills.closing ->> 'status', 'pending') IN ('pending', 'held'))`;

/** An outage never fails a bill, so the window's end spares those that have had no answer. */
export const BILL_IS_TO_CLOSE = `(${BILL_IS_COLLECTED} AND (runs.state IN ('cancelled', 'revoked')
  OR (runs.collect_until <= now() AND bills.status IN ('held', 'retrying', 'needs_customer'))))`;
