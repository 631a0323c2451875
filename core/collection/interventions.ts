import { isDeepStrictEqual } from 'node:util';
import pRetry from 'p-retry';
import { VaultError } from '../../vault/client.js';
import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import { type Connections, required } from '../connections.js';
import type { SkipTarget } from '../domain/option-values.js';
import { type RunName, runLabel } from '../domain/run.js';
import { wasPaid } from '../domain/statuses.js';
import { lockRun } from '../ledger/runs.js';
import { putInGrant, restoreGrant } from '../plans/grant.js';
import { type Database, type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { runArguments } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { type Choice, type ChosenBill, namedBills } from './chosen-bills.js';
import {
  type By,
  type ChangedBill,
  type Chunk,
  type HeldSum,
  releasableSums,
  releaseBills,
  retryBills,
  skipBills,
} from './intervention-queries.js';

/**
 * `retry`, `skip` and `release`. Each commits a decision in the ledger and counts the bills that it
 * changed. The run's workflow carries it out, so it should then be woken.
 */

const MAX_PROBLEMS_SHOWN = 20;
const DEADLOCK = '40P01';

/** Refuses the whole choice if one customer has nothing in the run: a typo must not pass unseen. */
export async function chooseBills(
  database: Database,
  name: RunName,
  typed: string[],
): Promise<Choice> {
  const customers = [...new Set(typed.map((customer) => customer.trim()))];
  const choice = { run: await requireRun(database, name), customers };
  const found = new Set((await namedBills(database, choice)).map(({ customer }) => customer));
  const missing = customers.filter((customer) => !found.has(customer));
  if (missing.length === 0) return choice;
  throw new Refusal(
    `Nothing was done. Name each customer as "billonce report ${runArguments(name)}" lists it:`,
    missing.slice(0, MAX_PROBLEMS_SHOWN).map((customer) => `"${customer}" has no bill in this run`),
    'not_found',
  );
}

export function retry({ database }: Connections, choice: Choice, by: By): Promise<number> {
  return inChunks((chunk) => retryOnDeadlock(() => retryBills(database, choice, by, chunk)));
}

/** A customer can have both a bill and a rejected row. `only` then says which is meant. */
export function skip(
  { database }: Connections,
  choice: Choice,
  by: Required<By>,
  only?: SkipTarget,
): Promise<number> {
  return underRunLock(database, choice, async (transaction) => {
    const bills = (await namedBills(transaction, choice)).filter(
      (bill) => isTarget(bill, only) && !wasPaid(bill.status) && bill.status !== 'skipped',
    );
    refuseAmbiguity(bills);
    const keys = bills.map(({ key }) => key);
    return skipBills(transaction, keys, by);
  });
}

export function isTarget({ setAside }: ChosenBill, only?: SkipTarget): boolean {
  return only === undefined || setAside === (only === 'set-aside');
}

/** Takes the skipped bills out of the grant, so that not even a faulty worker can charge them. */
export async function withdrawSkipped(
  { database, vault }: Pick<Connections, 'database' | 'vault'>,
  choice: Choice,
): Promise<void> {
  const keys = (await namedBills(database, choice))
    .filter(({ setAside, status, becoming }) => !setAside && (becoming ?? status) === 'skipped')
    .map(({ key }) => key);
  for (let from = 0; from < keys.length; from += MAX_BILLS_PER_PAGE) {
    const page = keys.slice(from, from + MAX_BILLS_PER_PAGE);
    await vault.withdrawGrantBills(runLabel(choice.run), page);
  }
}

/** Approves held bills. With `shown`, it refuses unless their sums are still those. */
export async function release(
  connections: Connections,
  choice: Choice,
  by: By,
  shown?: HeldSum[],
): Promise<number> {
  const { database, settings, vault } = connections;
  const { run } = choice;
  required(settings, 'BILLONCE_VAULT_TOKEN');
  let undoGrant: (() => Promise<void>) | undefined;
  return underRunLock(database, choice, async (transaction) => {
    if (shown && !isDeepStrictEqual(await releasableSums(transaction, choice), shown)) {
      throw new Refusal(
        'The held bills changed meanwhile, so none was released. Try again.',
        [],
        'stale_preview',
      );
    }
    return inChunks(async (chunk) => {
      const bills = await releaseBills(transaction, choice, by, chunk);
      undoGrant = () => restoreGrant(connections, run, { heldInRun: run.id }, { open: true });
      await putInGrant(vault, run, bills);
      return bills;
    });
  }).catch(async (error: unknown) => {
    await undoGrant?.();
    if (!(error instanceof VaultError) || error.code !== 'grant_closed') throw error;
    throw new Refusal(
      "The period's grant is closed, so nothing was released. Run the file again to reopen it.",
      [],
      'needs_approval',
    );
  });
}

function refuseAmbiguity(bills: ChosenBill[]): void {
  const withBill = new Set(bills.filter((bill) => !bill.setAside).map((bill) => bill.customer));
  const withBoth = bills.filter(({ setAside, customer }) => setAside && withBill.has(customer));
  if (withBoth.length === 0) return;
  throw new Refusal(
    'Nothing was done. Say which to skip, with --only bill or --only set-aside:',
    withBoth
      .slice(0, MAX_PROBLEMS_SHOWN)
      .map(({ customer }) => `${customer} has both an unpaid bill and a rejected row`),
  );
}

async function inChunks(change: (chunk: Chunk) => Promise<ChangedBill[]>): Promise<number> {
  let count = 0;
  for (let afterSeq: number | undefined = 0; afterSeq !== undefined;) {
    const changed = await change({ afterSeq, limit: MAX_BILLS_PER_PAGE });
    count += changed.length;
    afterSeq = changed.at(-1)?.seq;
  }
  return count;
}

function underRunLock<Result>(
  database: Database,
  { run }: Choice,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  return retryOnDeadlock(() =>
    inTransaction(database, async (transaction) => {
      await lockRun(transaction, run);
      return work(transaction);
    }),
  );
}

/** A worker also locks many bills in one statement, in no fixed order, so deadlocks can happen. */
function retryOnDeadlock<Result>(work: () => Promise<Result>): Promise<Result> {
  return pRetry(work, {
    retries: 4,
    minTimeout: 50,
    shouldRetry: ({ error }) => 'code' in error && error.code === DEADLOCK,
  });
}
