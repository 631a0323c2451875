import { type VaultClient, VaultError } from '../../vault/client.js';
import type { Connections } from '../connections.js';
import { furtherBillKey } from '../domain/bill-key.js';
import type { Allocation } from '../domain/invoice.js';
import { type Money, formatMoney } from '../domain/money.js';
import type { SkipTarget } from '../domain/option-values.js';
import { type RunName, runLabel } from '../domain/run.js';
import { wasPaid } from '../domain/statuses.js';
import { readBills, saveBills } from '../ledger/bills.js';
import { lockApprovals, lockRun } from '../ledger/runs.js';
import type { GrantEntry } from '../plans/grant-entries.js';
import { putInGrant, withdrawFromGrant } from '../plans/grant.js';
import { type Queryable, type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import {
  type Choice,
  type DetailedBill,
  billsOfCustomers,
  billsSharing,
  customersOf,
  invoicesOf,
  namedBills,
  namedIn,
} from './chosen-bills.js';
import type { By } from './intervention-queries.js';
import { MAX_PROBLEMS_SHOWN, invoiceNamesOf } from './names.js';
import {
  entriesAfterSkips,
  lockUnpaidBills,
  recordSkippedInvoices,
  runsWithSkips,
  skipBills,
} from './skip-queries.js';
import { splitBill } from './split-bill.js';

/** A bill, and those of its invoices that are to be skipped. */
interface Skip {
  bill: DetailedBill;
  invoices: Allocation[];
}

/**
 * Stops collecting the named invoices, in this run and in any that has taken them over, and counts
 * the bills that it changed. Call it under `lockRun`.
 */
export async function skipInvoices(
  transaction: Transaction,
  choice: Choice,
  by: Required<By>,
  only?: SkipTarget,
): Promise<number> {
  await lockApprovals(transaction);
  await lockUnpaidBills(transaction, customersOf(choice.targets));
  const skips = await plannedSkips(transaction, choice, only);
  const whole = skips.filter(isWhole).map(({ bill }) => bill.key);
  const partial = skips.filter((skip) => !isWhole(skip));
  for (const skip of partial) await skipSome(transaction, skip, by);
  await skipBills(transaction, whole, by);
  return skips.length;
}

/** What `skipInvoices` would do now. It refuses what cannot be done. */
export async function plannedSkips(
  database: Queryable,
  choice: Choice,
  only?: SkipTarget,
): Promise<Skip[]> {
  const named = await namedInvoices(database, choice, only);
  const skips = [...named, ...(await takeoversOf(database, choice, named))].flatMap(
    ({ bill, invoices }) => {
      const still = latestInvoicesOf(bill).filter(({ hash }) =>
        invoices.some((invoice) => invoice.hash === hash),
      );
      return isUnskipped(bill) && still.length > 0 ? { bill, invoices: still } : [];
    },
  );
  const problems = skips.flatMap((skip) => obstacleTo(skip) ?? []);
  if (problems.length === 0) return skips;
  throw new Refusal('Nothing was done:', problems.slice(0, MAX_PROBLEMS_SHOWN));
}

/** How much less the bill would collect. */
export function skippedMoney(skip: Skip): Money {
  const { amountMinor, currency } = skip.bill.correction ?? skip.bill;
  const namedMinor = skip.invoices.reduce((sum, invoice) => sum + invoice.amountMinor, 0);
  return { currency, amountMinor: isWhole(skip) ? amountMinor : Math.min(namedMinor, amountMinor) };
}

/** The named bills, and those of other runs that have taken over their invoices. */
export async function billsToSkip(database: Queryable, choice: Choice): Promise<DetailedBill[]> {
  const named = await namedInvoices(database, choice);
  return [...named, ...(await takeoversOf(database, choice, named))].map(({ bill }) => bill);
}

export function isTarget({ setAside }: { setAside: boolean }, only?: SkipTarget): boolean {
  return only === undefined || setAside === (only === 'set-aside');
}

/** A skip cannot be undone, so a name must not cover more than the operator may have meant. */
export async function refuseAmbiguity(database: Queryable, choice: Choice): Promise<void> {
  const unpaid = (await namedInvoices(database, choice)).filter(({ bill }) => isUnskipped(bill));
  const byCustomer = new Map<string, Skip[]>();
  for (const skip of unpaid) {
    byCustomer.set(skip.bill.customer, [...(byCustomer.get(skip.bill.customer) ?? []), skip]);
  }
  const problems = choice.targets.flatMap(({ customer, hash }) => {
    const covered = (byCustomer.get(customer) ?? [])
      .filter(({ invoices }) => !hash || invoices.some((invoice) => invoice.hash === hash))
      .map(({ bill }) => bill);
    const bills = covered.filter(({ setAside }) => !setAside);
    if (bills.length > 0 && bills.length < covered.length) {
      return `${customer} has both an unpaid bill and a rejected row`;
    }
    if (hash || bills.length < 2) return [];
    const listed = bills.map((bill) => `${invoiceNamesOf(bill)} (${formatMoney(bill)})`);
    return `${customer} has several unpaid bills: ${listed.join('; ')}`;
  });
  if (problems.length === 0) return;
  throw new Refusal(
    'Nothing was done. Name the invoices to skip, or say --only bill or --only set-aside:',
    problems.slice(0, MAX_PROBLEMS_SHOWN),
  );
}

/**
 * Takes skipped bills out of their grants, so that not even a faulty worker can charge them, and
 * lowers the entries of those that have lost an invoice.
 */
export async function withdrawSkipped(
  { database, vault }: Pick<Connections, 'database' | 'vault'>,
  choice: Choice,
): Promise<void> {
  const customers = customersOf(choice.targets);
  for (const run of await runsWithSkips(database, choice.run, customers)) {
    await inTransaction(database, async (transaction) => {
      await lockRun(transaction, run);
      const entries = await entriesAfterSkips(transaction, run, customers);
      const stopped = entries.filter(({ chargeable }) => !chargeable).map(({ key }) => key);
      await withdrawFromGrant(vault, run, stopped);
      for (const entry of entries) if (entry.chargeable) await lowerEntry(vault, run, entry);
    });
  }
}

/** A skip approves nothing, so it never adds an entry or raises one, whatever the ledger says. */
async function lowerEntry(vault: VaultClient, run: RunName, entry: GrantEntry): Promise<void> {
  const page = { startingAfter: entry.key.slice(0, -1), limit: 1 };
  const [granted] = (await vault.listGrantBills(runLabel(run), page)).data;
  const isLower =
    granted?.key === entry.key &&
    granted.customer === entry.customer &&
    granted.currency === entry.currency &&
    granted.amount > entry.amountMinor;
  if (!isLower) return;
  await putInGrant(vault, run, [entry]).catch(async (error: unknown) => {
    if (!(error instanceof VaultError) || error.code !== 'grant_closed') throw error;
    // The approval that reopens the grant puts the entry back.
    await withdrawFromGrant(vault, run, [entry.key]);
  });
}

async function namedInvoices(
  database: Queryable,
  choice: Choice,
  only?: SkipTarget,
): Promise<Skip[]> {
  const isNamed = namedIn(choice.targets);
  return (await namedBills(database, choice))
    .filter((bill) => isTarget(bill, only))
    .map((bill) => ({
      bill,
      invoices: latestInvoicesOf(bill).filter((invoice) => isNamed(bill.customer, invoice)),
    }));
}

/** A rejected row is not followed: its reference may be that of a bill which is rightly owed. */
async function takeoversOf(database: Queryable, { run }: Choice, named: Skip[]): Promise<Skip[]> {
  const ended = named
    .filter(({ bill }) => !bill.setAside && endedUnpaid(bill))
    .map(({ bill, invoices }) => ({ customer: bill.customer, invoices }));
  return billsSharing(database, run, ended);
}

async function skipSome(transaction: Transaction, skip: Skip, by: Required<By>): Promise<void> {
  const [bill] = await readBills(transaction, [skip.bill.key]);
  if (bill === undefined) return;
  const { customer, version } = bill;
  const hashes = skip.invoices.map(({ hash }) => hash);
  const { rest, skipped } = splitBill(bill, hashes, bill.nowMs);
  await saveBills(transaction, [{ bill: rest, version }]);
  const taken = new Set((await billsOfCustomers(transaction, [customer])).map(({ key }) => key));
  const key = furtherBillKey(bill, customer, skipped.currency, skip.invoices, (each) =>
    taken.has(each),
  );
  await recordSkippedInvoices(transaction, bill.key, key, skipped, by);
}

function obstacleTo(skip: Skip): string | undefined {
  const { bill, invoices } = skip;
  if (isWhole(skip)) return undefined;
  if (bill.setAside) return `${invoiceNamesOf(bill)} are one rejected row. Skip them all`;
  const credit = invoices.find(({ amountMinor }) => amountMinor < 0);
  if (credit) {
    return `${credit.reference ?? 'That'} is a credit note, and skipping it would raise the charge`;
  }
  if ((bill.correction ?? bill).details.invoices) return undefined;
  return (
    `An older version billed ${invoiceNamesOf(bill)} together, and kept only their sum. ` +
    'Skip them all, or run a file that lists them all, with those that are not owed as paid'
  );
}

/** Nothing but credit notes would be left. */
function isWhole({ bill, invoices }: Skip): boolean {
  return latestInvoicesOf(bill).every(
    ({ hash, amountMinor }) => amountMinor < 0 || invoices.some((each) => each.hash === hash),
  );
}

function latestInvoicesOf(bill: DetailedBill): Allocation[] {
  return invoicesOf(bill, bill.correction ?? bill);
}

function isUnskipped({ status, becoming }: DetailedBill): boolean {
  return !wasPaid(status) && (becoming ?? status) !== 'skipped';
}

function endedUnpaid({ status }: DetailedBill): boolean {
  return status === 'failed' || status === 'cancelled';
}
