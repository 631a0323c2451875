import type { Queryable } from '../platform/database.js';
import { BILL_IS_TO_CLOSE } from './conditions.js';
import type { Run } from './runs.js';

const CHUNK = 10_000;

/**
 * The assignments that stop collecting a bill, given `decided.status` and `decided.reason`. With no
 * PaymentIntent it closes at once. With one it falls due, and closes when that is seen `canceled`.
 */
export const CLOSE_BILL = `
  version = bills.version + 1,
  status = CASE WHEN payment_intent IS NULL THEN decided.status ELSE bills.status END,
  reason = CASE WHEN payment_intent IS NULL THEN decided.reason ELSE bills.reason END,
  due_at = CASE WHEN payment_intent IS NOT NULL THEN now() END,
  closing = CASE WHEN payment_intent IS NOT NULL THEN coalesce(bills.closing, '{}')
    || jsonb_build_object('status', decided.status, 'reason', decided.reason) END`;

/**
 * Stops collecting the next chunk of bills that a cancel or the window's end has overtaken. Gives
 * the position to go on from, or nothing at the end. Call it under `lockRun`.
 */
export async function closeStoppedBills(
  database: Queryable,
  run: Run,
  afterSeq: number,
): Promise<number | undefined> {
  const { rows } = await database.query<{ seq: number | null }>(
    `WITH decided AS (
       SELECT key, seq, CASE WHEN stopped THEN 'cancelled' ELSE 'failed' END AS status,
         CASE WHEN stopped THEN 'the run was ' || runs.state
           ELSE concat_ws('; ', 'the collection window ended', bills.reason) END AS reason
       FROM billonce.runs JOIN billonce.bills ON run_id = runs.id,
         LATERAL (SELECT runs.state IN ('cancelled', 'revoked')) AS run (stopped)
       WHERE run_id = $1 AND seq > $2 AND ${BILL_IS_TO_CLOSE}
       ORDER BY seq LIMIT ${CHUNK} FOR UPDATE OF bills
     ), closed AS (
       UPDATE billonce.bills SET ${CLOSE_BILL} FROM decided WHERE bills.key = decided.key
     )
     SELECT max(seq) AS seq FROM decided`,
    [run.id, afterSeq],
  );
  return rows[0]?.seq ?? undefined;
}
