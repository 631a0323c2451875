import type { Closing } from '../domain/bill.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** The bills that an operator has named. With no customers, it is all of the run's. */
export interface Choice {
  run: Run;
  customers: string[];
}

export interface ChosenBill extends Money, WordedReason {
  key: string;
  customer: string;
  setAside: boolean;
  status: Status;
  paymentIntent: string | null;
  /** What it is to become, once its PaymentIntent is cancelled. */
  becoming: Closing['status'] | null;
  /** The method that was last declined may never be tried again. */
  methodBarred: boolean;
}

export function parametersOf({ run, customers }: Choice): [number, string[]] {
  return [run.id, customers];
}

/** Gives nothing for a whole run, which may be millions. */
export async function namedBills(database: Queryable, choice: Choice): Promise<ChosenBill[]> {
  if (choice.customers.length === 0) return [];
  const { rows } = await database.query<Unworded<ChosenBill>>(
    `SELECT key, customer, set_aside AS "setAside", amount_minor AS "amountMinor", currency, status,
       bills.reason, payment_intent AS "paymentIntent",
       CASE WHEN billonce.is_to_close(bills, runs) THEN billonce.closes_as(runs)
         WHEN due_at IS NOT NULL THEN closing ->> 'status' END AS becoming,
       coalesce(declined ->> 'paymentMethod' = ANY (barred_methods), false) AS "methodBarred"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2) ORDER BY customer, set_aside, seq`,
    parametersOf(choice),
  );
  return rows.map(withWordedReason);
}

/** Whether the run has yet to finish an attempt that is due on one of the bills. */
export async function anyAwaitsAttempt(database: Queryable, choice: Choice): Promise<boolean> {
  const { rowCount } = await database.query(
    // An active run may still be searching Stripe, and makes its attempts after that.
    `SELECT FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2)
       AND due_at <= now() AND billonce.is_worked(bills, state = 'active') LIMIT 1`,
    parametersOf(choice),
  );
  return rowCount === 1;
}
