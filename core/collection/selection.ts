import type { CallOptions, Customers, Run } from '../call.js';
import { withConnections } from '../connections.js';
import type { Money } from '../domain/money.js';
import type { SkipTarget } from '../domain/option-values.js';
import { FIRST_INVOICE_PART, WHOLE } from '../domain/refund.js';
import { type Contact, withContacts } from '../ledger/customers.js';
import { Refusal } from '../platform/errors.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import {
  type ChosenBill,
  type DetailedBill,
  billsOfCustomers,
  invoicesOf,
  withoutTerms,
} from './chosen-bills.js';
import { type HeldSum, retriableSums } from './intervention-queries.js';
import { chooseBills } from './names.js';
import { plannedSkips, skippedMoney } from './skip.js';

/** For an interface in which bills are picked from a list, and the money is shown before each act. */

export type SelectedBill = ChosenBill & Contact;

export interface Selection {
  bills: SelectedBill[];
  /** What the use cases call the bills, and the rejected rows. */
  names: Record<SkipTarget, string[]>;
  /** The number that a further partial refund would have, if one bill is selected. */
  nextPart: number;
}

export function selectBills(
  { period, series }: Run,
  keys: string[],
  options: CallOptions,
): Promise<Selection> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async ({ database }) => {
    const run = await requireRun(database, name);
    // A refund that was not made keeps its number, so that asking again replaces it.
    const { rows } = await database.query<{ customers: string[]; nextPart: number }>(
      `SELECT ARRAY(SELECT customer FROM billonce.bills WHERE key = ANY ($1)) AS customers,
         coalesce(max(part), $2) + 1 AS "nextPart"
       FROM billonce.refunds
       WHERE bill_key = ANY ($1) AND part < $3 AND (due_at IS NOT NULL OR status = 'succeeded')`,
      [keys, WHOLE, FIRST_INVOICE_PART],
    );
    const [{ customers, nextPart }] = rows as [(typeof rows)[number]];
    const theirs = await billsOfCustomers(database, customers, run);
    const wanted = new Set(keys);
    const bills = theirs.filter(({ key }) => wanted.has(key));
    if (bills.length < wanted.size) {
      throw new Refusal('This run no longer has some of those bills.', [], 'not_found');
    }
    const namesWhere = (setAside: boolean): string[] =>
      namesOf(
        theirs.filter((bill) => bill.setAside === setAside),
        wanted,
      );
    return {
      bills: await withContacts(database, bills.map(withoutTerms)),
      names: { bill: namesWhere(false), 'set-aside': namesWhere(true) },
      nextPart,
    };
  });
}

/** A customer is named only if all their bills are wanted. Otherwise each invoice is. */
function namesOf(bills: DetailedBill[], wanted: Set<string>): string[] {
  const withOthers = new Set(
    bills.flatMap(({ key, customer }) => (wanted.has(key) ? [] : customer)),
  );
  const names = bills
    .filter(({ key }) => wanted.has(key))
    .flatMap((bill) =>
      withOthers.has(bill.customer)
        ? invoicesOf(bill, bill)
            .filter(({ amountMinor }) => amountMinor >= 0)
            .map(({ reference = bill.currency.toUpperCase() }) => `${bill.customer}:${reference}`)
        : `customer:${bill.customer}`,
    );
  return [...new Set(names)];
}

/** What `retry` would try to charge. */
export function previewRetry(
  { period, series }: Run,
  customers: Customers,
  options: CallOptions,
): Promise<HeldSum[]> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async ({ database }) =>
    retriableSums(
      database,
      await chooseBills(database, name, customers === 'all' ? [] : customers),
    ),
  );
}

/** What `skip` would stop collecting, in this run and in any that has taken the invoices over. */
export function previewSkip(
  { period, series }: Run,
  customers: string[],
  options: CallOptions & { only: SkipTarget },
): Promise<(SelectedBill & { skipped: Money })[]> {
  const name = runNameFrom(period, series);
  return withConnections(['database'], options, async ({ database }) => {
    const choice = await chooseBills(database, name, customers);
    const skips = (await plannedSkips(database, choice, options.only)).map((skip) => ({
      ...withoutTerms(skip.bill),
      skipped: skippedMoney(skip),
    }));
    return withContacts(database, skips);
  });
}
