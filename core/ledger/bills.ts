import { METHODS_ARE_CHECKED } from '../collection/method-checks.js';
import type { Bill } from '../domain/bill.js';
import type { Queryable } from '../platform/database.js';
import { RUN_MAY_CHARGE } from './conditions.js';

/** A bill as it was read, with what its run then allowed. */
export interface StoredBill extends Bill {
  version: number;
  mayCharge: boolean;
  /** Whether `paymentMethod` is known to be current. Null if only a look-up can tell. */
  methodIsChecked: boolean | null;
  /** The customer has had a method blocked, and may have saved it again. */
  hasBlockedMethod: boolean;
  retryGapsMs: number[];
  /** The ledger's clock, which every due time is judged by. */
  nowMs: number;
}

export interface BillChange {
  bill: Bill;
  /** The version that the change was decided on. */
  version: number;
  closesAttempt?: {
    number: number;
    outcome: string;
    reason: string | null;
    charge: string | null;
    requestId: string | null;
  };
  /** Given with a PaymentIntent that is new to the ledger. */
  intentCreatedAtMs?: number;
}

const milliseconds = (time: string): string => `floor(extract(epoch FROM ${time}) * 1000)::bigint`;

/** Selects the `StoredBill`s whose keys are in `$1`. */
export const SELECT_BILLS = `
  SELECT key, series, period, customer, status, bills.reason, closing, version, attempt, declined,
    faults, bills.charge, refunded_minor AS "refundedMinor",
    create_number AS "createNumber", barred_methods AS "barredMethods",
    bills.payment_intent AS "paymentIntent", canceled_intents AS "canceledIntents",
    coalesce(attempts.payment_method, bills.payment_method) AS "paymentMethod",
    json_build_object('planId', plan_id, 'amountMinor', amount_minor, 'currency', currency,
      'details', details) AS terms,
    CASE WHEN committed_at IS NOT NULL THEN json_build_object(
      'committedAtMs', ${milliseconds('committed_at')}, 'priorStatus', prior_status
    ) END AS "openAttempt",
    CASE WHEN isfinite(due_at) THEN ${milliseconds('due_at')} END AS "dueAtMs",
    ${milliseconds('now()')} AS "nowMs",
    CASE WHEN status = 'pending' AND bills.payment_method IS NOT NULL
      THEN ${METHODS_ARE_CHECKED} END AS "methodIsChecked",
    (SELECT true FROM billonce.blocked_methods AS blocked WHERE blocked.customer = bills.customer
      LIMIT 1) IS NOT NULL AS "hasBlockedMethod",
    ${RUN_MAY_CHARGE} AS "mayCharge", to_json(retry_gaps_ms) AS "retryGapsMs"
  FROM billonce.bills
  JOIN billonce.runs ON runs.id = run_id
  LEFT JOIN LATERAL (
    SELECT * FROM billonce.attempts WHERE (bill_key, number) = (key, attempt) LIMIT 1
  ) AS attempts ON true
  WHERE key = ANY ($1)`;

export function inOrderOf(keys: string[], bills: StoredBill[]): (StoredBill | undefined)[] {
  const byKey = new Map(bills.map((bill) => [bill.key, bill]));
  return keys.map((key) => byKey.get(key));
}

export async function readBills(
  database: Queryable,
  keys: string[],
): Promise<(StoredBill | undefined)[]> {
  return inOrderOf(keys, (await database.query<StoredBill>(SELECT_BILLS, [keys])).rows);
}

/** Writes each change unless its bill has been written since it was read, and says which it wrote. */
export async function saveBills(database: Queryable, changes: BillChange[]): Promise<boolean[]> {
  const given = changes.map(({ bill, ...change }, place) => ({ ...bill, ...change, place }));
  const { rows } = await database.query<{ place: number }>(
    `WITH saved AS (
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
         barred_methods = "barredMethods", faults = given.faults,
         refunded_minor = "refundedMinor",
         paid_at = CASE given.status WHEN 'paid'
           THEN coalesce(paid_at, to_timestamp("intentCreatedAtMs" / 1000), now()) ELSE paid_at END
       FROM json_to_recordset($1) AS given (
         place integer, key text, version integer, status text, reason text, terms jsonb,
         "dueAtMs" bigint, closing jsonb, "createNumber" integer, "paymentIntent" text,
         "intentCreatedAtMs" bigint, "canceledIntents" text[], charge text, attempt integer,
         "paymentMethod" text, declined jsonb, "barredMethods" text[], faults integer,
         "refundedMinor" bigint, "closesAttempt" jsonb)
       WHERE bills.key = ANY ($2) AND (bills.key, bills.version) = (given.key, given.version)
       RETURNING place, bills.key, "closesAttempt" AS result
     ), closed AS (
       UPDATE billonce.attempts SET
         closed_at = now(), outcome = result ->> 'outcome', reason = result ->> 'reason',
         charge = result ->> 'charge', request_id = coalesce(result ->> 'requestId', request_id)
       FROM saved
       WHERE bill_key = ANY ($2) AND (bill_key, number) = (key, (result ->> 'number')::integer)
     )
     SELECT place FROM saved`,
    [JSON.stringify(given), changes.map(({ bill }) => bill.key)],
  );
  const saved = new Set(rows.map(({ place }) => place));
  return changes.map((_, place) => saved.has(place));
}
