import type { Closing, Details, Terms } from '../domain/bill.js';
import {
  type Allocation,
  isSameInvoice,
  referenceHash,
  unreferencedHash,
} from '../domain/invoice.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { RunName } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';

/** What an operator has named. With no targets, it is all of the run's bills. */
export interface Choice {
  run: Run;
  targets: Target[];
}

/** A customer's bills in the run, or with `hash`, one invoice of theirs. */
export interface Target {
  customer: string;
  hash?: string;
}

export interface ChosenBill extends RunName, Money, WordedReason {
  key: string;
  customer: string;
  references: string[];
  setAside: boolean;
  status: Status;
  paymentIntent: string | null;
  /** What it is to become, once its PaymentIntent is cancelled. */
  becoming: Closing['status'] | null;
  /** The method that was last declined may never be tried again. */
  methodBarred: boolean;
}

/** A chosen bill, with its terms. Results leave those out. */
export interface DetailedBill extends ChosenBill {
  details: Details;
  /** A correction that waits for the bill's PaymentIntent to be cancelled. */
  correction: Terms | null;
}

export function withoutTerms(bill: DetailedBill): ChosenBill {
  const listed: ChosenBill & Partial<DetailedBill> = { ...bill };
  delete listed.details;
  delete listed.correction;
  return listed;
}

/** A bill of release 0.1.0 kept only its sum, so each of several references has zero here. */
export function invoicesOf(run: RunName, terms: Omit<Terms, 'planId'>): Allocation[] {
  const { amountMinor, currency, details } = terms;
  const { invoices, references = [] } = details;
  if (invoices) return invoices;
  if (references.length === 0) return [{ hash: unreferencedHash(run, currency), amountMinor }];
  return references.map((reference) => ({
    hash: referenceHash(reference),
    reference,
    amountMinor: references.length === 1 ? amountMinor : 0,
  }));
}

/** Its own invoices, and those that a correction is about to give it. */
export function everyInvoiceOf(bill: DetailedBill): Allocation[] {
  return [bill, bill.correction].flatMap((terms) => (terms ? invoicesOf(bill, terms) : []));
}

/** Says whether the operator named an invoice of a customer, by itself or with the customer. */
export function namedIn(targets: Target[]): (customer: string, invoice: Allocation) => boolean {
  const idOf = ({ customer, hash }: Target): string => JSON.stringify([customer, hash]);
  const ids = new Set(targets.map(idOf));
  return (customer, { hash }) => ids.has(idOf({ customer })) || ids.has(idOf({ customer, hash }));
}

/** Gives nothing for a whole run, which may be millions. */
export async function namedBills(
  database: Queryable,
  { run, targets }: Choice,
): Promise<DetailedBill[]> {
  const isNamed = namedIn(targets);
  const bills = await billsOfCustomers(database, customersOf(targets), run);
  return bills.filter((bill) =>
    everyInvoiceOf(bill).some((invoice) => isNamed(bill.customer, invoice)),
  );
}

/** The keys of the named bills, or null for all of the run's. */
export async function keysOf(database: Queryable, choice: Choice): Promise<string[] | null> {
  if (choice.targets.length === 0) return null;
  return (await namedBills(database, choice)).map(({ key }) => key);
}

/** The bills of other runs that have some of these invoices, each with those that it has. */
export async function billsSharing(
  database: Queryable,
  run: RunName,
  wanted: { customer: string; invoices: Allocation[] }[],
): Promise<{ bill: DetailedBill; invoices: Allocation[] }[]> {
  const byCustomer = new Map<string, Allocation[]>();
  for (const { customer, invoices } of wanted) {
    byCustomer.set(customer, [...(byCustomer.get(customer) ?? []), ...invoices]);
  }
  const bills = await billsOfCustomers(database, [...byCustomer.keys()]);
  return bills
    .filter((bill) => !bill.setAside && (bill.series !== run.series || bill.period !== run.period))
    .map((bill) => ({
      bill,
      invoices: everyInvoiceOf(bill).filter(
        (own) =>
          own.amountMinor >= 0 &&
          byCustomer.get(bill.customer)?.some((invoice) => isSameInvoice(invoice, own)),
      ),
    }))
    .filter(({ invoices }) => invoices.length > 0);
}

export function customersOf(named: { customer: string }[]): string[] {
  return [...new Set(named.map(({ customer }) => customer))];
}

/** In one run, or in all. */
export async function billsOfCustomers(
  database: Queryable,
  customers: string[],
  run?: Run,
): Promise<DetailedBill[]> {
  if (customers.length === 0) return [];
  const { rows } = await database.query<Unworded<DetailedBill>>(
    `SELECT key, series, period, customer, coalesce(details -> 'references', '[]') AS "references",
       set_aside AS "setAside", amount_minor AS "amountMinor", currency, status,
       bills.reason, payment_intent AS "paymentIntent",
       CASE WHEN billonce.is_to_close(bills, runs) THEN billonce.closes_as(runs)
         WHEN due_at IS NOT NULL THEN closing ->> 'status' END AS becoming,
       coalesce(declined ->> 'paymentMethod' = ANY (barred_methods), false) AS "methodBarred",
       details, CASE WHEN due_at IS NOT NULL THEN closing -> 'terms' END AS correction
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     -- Bills and rejected rows each have their own index.
     WHERE ((set_aside AND customer = ANY ($1)) OR (NOT set_aside AND customer = ANY ($1)))
       AND ($2::integer IS NULL OR run_id = $2)
     ORDER BY customer, set_aside, seq`,
    [customers, run?.id],
  );
  return rows.map(withWordedReason);
}

/** Whether the run has yet to finish an attempt that is due on one of the bills. */
export async function anyAwaitsAttempt(
  database: Queryable,
  run: Run,
  keys: string[] | null,
): Promise<boolean> {
  const { rowCount } = await database.query(
    // An active run may still be searching Stripe, and makes its attempts after that.
    `SELECT FROM billonce.bills JOIN billonce.runs ON runs.id = run_id
     WHERE run_id = $1 AND billonce.is_chosen(bills, $2)
       AND due_at <= now() AND billonce.is_worked(bills, state = 'active') LIMIT 1`,
    [run.id, keys],
  );
  return rowCount === 1;
}
