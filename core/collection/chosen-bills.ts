import type { Closing } from '../domain/bill.js';
import type { Money } from '../domain/money.js';
import type { Status } from '../domain/statuses.js';
import { BILL_IS_TO_CLOSE, BILL_IS_WORKED } from '../ledger/conditions.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** The bills that a person has named. With no customers, it is all of the run's. */
export interface Choice {
  run: Run;
  customers: string[];
}

export interface ChosenBill extends Money {
  key: string;
  customer: string;
  setAside: boolean;
  status: Status;
  reason: string | null;
  paymentIntent: string | null;
  /** What it is to become, once its PaymentIntent is cancelled. */
  becoming: Closing['status'] | null;
  /** The method that was last declined may never be tried again. */
  methodBarred: boolean;
}

/** The tables and the condition for `parametersOf` a choice. Each kind of row has its own index. */
export const CHOSEN = `billonce.bills JOIN billonce.runs ON runs.id = run_id
  WHERE run_id = $1 AND (cardinality($2::text[]) = 0
    OR (set_aside AND customer = ANY ($2)) OR (NOT set_aside AND customer = ANY ($2)))`;

export function parametersOf({ run, customers }: Choice): [number, string[]] {
  return [run.id, customers];
}

/** Gives nothing for a whole run, which may be millions. */
export async function namedBills(database: Queryable, choice: Choice): Promise<ChosenBill[]> {
  if (choice.customers.length === 0) return [];
  const { rows } = await database.query<ChosenBill>(
    `SELECT key, customer, set_aside AS "setAside", amount_minor AS "amountMinor", currency, status,
       bills.reason, payment_intent AS "paymentIntent",
       CASE WHEN ${BILL_IS_TO_CLOSE}
         THEN CASE WHEN state IN ('cancelled', 'revoked') THEN 'cancelled' ELSE 'failed' END
         WHEN due_at IS NOT NULL THEN closing ->> 'status' END AS becoming,
       coalesce(declined ->> 'paymentMethod' = ANY (barred_methods), false) AS "methodBarred"
     FROM ${CHOSEN} ORDER BY customer, set_aside, seq`,
    parametersOf(choice),
  );
  return rows;
}

/** Whether the run has yet to finish a turn that is due at one of the bills. */
export async function anyAwaitsAttempt(database: Queryable, choice: Choice): Promise<boolean> {
  const { rowCount } = await database.query(
    // An active run may still be searching Stripe, and takes its turns after that.
    `SELECT FROM ${CHOSEN} AND due_at <= now() AND (state = 'active' OR ${BILL_IS_WORKED}) LIMIT 1`,
    parametersOf(choice),
  );
  return rowCount === 1;
}
