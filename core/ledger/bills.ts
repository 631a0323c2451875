import type { Bill } from '../domain/bill.js';
import type { Queryable } from '../platform/database.js';
import { TRANSITIONS } from './transitions.js';

/** A bill as it was read, with what its run then allowed. */
export interface StoredBill extends Bill {
  version: number;
  mayCharge: boolean;
  /** Whether `paymentMethod` is known to be current. Null if only a look-up can tell. */
  methodIsChecked: boolean | null;
  /** The customer has had a method blocked, and may have saved it again. */
  hasBlockedMethod: boolean;
  /** The customer's payments must be read before it is tried. */
  tryIsLate: boolean;
  /** A search has found a payment of the customer's that no bill held. */
  hasOtherPayments: boolean;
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
  /** Given with the payment, if Stripe said when its charge was made. */
  chargedAtMs?: number;
}

/** Selects the `StoredBill`s whose keys are in `$1`. */
export const SELECT_BILLS = `
  SELECT key, series, period, customer, status, bills.reason, closing, version, attempt, declined,
    faults, bills.charge, refunded_minor AS "refundedMinor",
    create_number AS "createNumber", barred_methods AS "blockedMethods",
    bills.payment_intent AS "paymentIntent", canceled_intents AS "canceledIntents",
    coalesce(attempts.payment_method, bills.payment_method) AS "paymentMethod",
    json_build_object('planId', plan_id, 'amountMinor', amount_minor, 'currency', currency,
      'details', details) AS terms,
    CASE WHEN committed_at IS NOT NULL THEN json_build_object(
      'committedAtMs', billonce.unix_ms(committed_at), 'priorStatus', prior_status
    ) END AS "openAttempt",
    CASE WHEN isfinite(due_at) THEN billonce.unix_ms(due_at) END AS "dueAtMs",
    billonce.unix_ms(now()) AS "nowMs",
    -- The plan's methods were checked a moment ago, and since the run was last approved or resumed.
    CASE WHEN status = 'pending' AND bills.payment_method IS NOT NULL THEN (
      SELECT coalesce(checks.run_changed_at = runs.changed_at
        AND checks.finished_at > now() - interval '30 seconds', false)
      FROM billonce.method_checks AS checks WHERE checks.plan_id = bills.plan_id
    ) END AS "methodIsChecked",
    (SELECT true FROM billonce.blocked_methods AS blocked WHERE blocked.customer = bills.customer
      LIMIT 1) IS NOT NULL AS "hasBlockedMethod",
    billonce.try_is_late(bills, prior_status,
      (SELECT searched_at FROM billonce.searched WHERE list = 'charges')) AS "tryIsLate",
    (SELECT true FROM billonce.unmatched_payments AS other WHERE other.customer = bills.customer
      LIMIT 1) IS NOT NULL AS "hasOtherPayments",
    billonce.may_charge(runs) AS "mayCharge", to_json(retry_gaps_ms) AS "retryGapsMs"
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
  const { rows } = await database.query<{ place: number }>(TRANSITIONS.save, [
    JSON.stringify(changes.map(rowOf)),
    changes.map(({ bill }) => bill.key),
  ]);
  const saved = new Set(rows.map(({ place }) => place));
  return changes.map((_, place) => saved.has(place));
}

/** Only what the statement reads, in one fixed shape: a bill as it was read is twice as long. */
function rowOf(change: BillChange, place: number): object {
  const { bill } = change;
  return {
    place,
    key: bill.key,
    version: change.version,
    status: bill.status,
    reason: bill.reason,
    terms: bill.terms,
    dueAtMs: bill.dueAtMs,
    closing: bill.closing,
    createNumber: bill.createNumber,
    paymentIntent: bill.paymentIntent,
    canceledIntents: bill.canceledIntents,
    charge: bill.charge,
    attempt: bill.attempt,
    paymentMethod: bill.paymentMethod,
    declined: bill.declined,
    blockedMethods: bill.blockedMethods,
    faults: bill.faults,
    refundedMinor: bill.refundedMinor,
    intentCreatedAtMs: change.intentCreatedAtMs,
    chargedAtMs: change.chargedAtMs,
    closesAttempt: change.closesAttempt,
  };
}
