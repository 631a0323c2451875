import { isDeepStrictEqual } from 'node:util';
import pRetry from 'p-retry';
import { VaultError } from '../../vault/client.js';
import { MAX_BILLS_PER_PAGE } from '../../vault/protocol.js';
import type { Connections } from '../connections.js';
import type { SkipTarget } from '../domain/option-values.js';
import { lockRun } from '../ledger/runs.js';
import { putInGrant, restoreGrant } from '../plans/grant.js';
import { type Database, type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { required } from '../platform/settings.js';
import type { Choice } from './chosen-bills.js';
import {
  type By,
  type ChangedBill,
  type Chunk,
  type HeldBill,
  type HeldSum,
  releasableBills,
  releasableSums,
  releaseBills,
  retryBills,
} from './intervention-queries.js';
import { refuseAmbiguity, skipInvoices } from './skip.js';

/**
 * `retry`, `skip` and `release`. Each commits a decision in the ledger and counts the bills that it
 * changed. The run's workflow carries it out, so it should then be woken.
 */

const DEADLOCK = '40P01';

interface Shown {
  sums: HeldSum[];
  bills?: HeldBill[];
}

export function retry({ database }: Connections, choice: Choice, by: By): Promise<number> {
  return inChunks((chunk) => retryOnDeadlock(() => retryBills(database, choice, by, chunk)));
}

/** A name can cover several bills, or a bill and a rejected row. `only` then says which are meant. */
export function skip(
  { database }: Pick<Connections, 'database'>,
  choice: Choice,
  by: Required<By>,
  only?: SkipTarget,
): Promise<number> {
  return underRunLock(database, choice, async (transaction) => {
    if (only === undefined) await refuseAmbiguity(transaction, choice);
    return skipInvoices(transaction, choice, by, only);
  });
}

/** Approves held bills. With `shown`, it refuses unless they are still as shown. */
export async function release(
  connections: Connections,
  choice: Choice,
  by: By,
  shown?: Shown,
): Promise<number> {
  const { database, settings, vault } = connections;
  const { run } = choice;
  required(settings, 'BILLONCE_VAULT_TOKEN');
  let undoGrant: (() => Promise<void>) | undefined;
  return underRunLock(database, choice, async (transaction) => {
    if (shown) await requireAsShown(transaction, choice, shown);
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

export async function requireAsShown(
  transaction: Transaction,
  choice: Choice,
  shown: Shown,
): Promise<void> {
  const { sums, bills = [] } = shown;
  const isAsShown =
    isDeepStrictEqual(await releasableSums(transaction, choice), sums) &&
    isDeepStrictEqual(await releasableBills(transaction, choice, bills.length), bills);
  if (isAsShown) return;
  throw new Refusal(
    'The held bills changed meanwhile, so none was released. Try again.',
    [],
    'stale_preview',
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
