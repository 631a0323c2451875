import { VaultError } from '../../vault/client.js';
import type { VaultInfo } from '../../vault/protocol.js';
import { dueBills } from '../collection/due-bills.js';
import { FIRST_SLICE, type Page } from '../collection/page.js';
import type { Context } from '../context.js';
import type { RunName, RunState } from '../domain/run.js';
import type { Totals } from '../domain/statuses.js';
import { BILLONCE, RESTORED, TERMINATED, changeRunState, haltForApproval } from '../ledger/runs.js';
import { foldRunningTotals, totalsOf } from '../ledger/totals.js';
import { rejectLateCorrections } from '../plans/rejected-rows.js';
import { isFirmRefusal } from '../stripe/gateway.js';
import {
  type OwnedRun,
  advanceRevision,
  findOwnedRun,
  markIdle,
  needsSearch,
  pendingWorkOf,
} from './owning-workflow.js';

/** The workflow that is asking, and the last revision of the run that it saw. */
export interface Caller extends RunName {
  /** Identifies the owning workflow: its first run id, which a reset or a continue-as-new keeps. */
  driver: string;
  seenRevision: number;
}

export interface Progress extends Totals {
  state: RunState;
  reason: string | null;
}

export interface Snapshot {
  revision: number;
  progress: Progress;
}

export type NextAction = Snapshot &
  ({ next: 'close' | 'prepare' | 'collect' | 'finish' } | { next: 'wait'; waitMs: number });

export type NextPage = Snapshot & { page?: Page };

const CHILDREN_PER_PAGE = 250;
/** Temporal's advised limit for one parent. It also caps BILLONCE_PAGE_SIZE. */
const MOST_CHILDREN = 1000;
const MAX_CHILDREN_OPEN = 150;
/** A batch lasts about this long, so that one slow call at its end does not leave the rate unused. */
const BATCH_SECONDS = 30;
const MAX_BATCH = 5000;

/** What the run needs next. Nothing, if the ledger has no such run. */
export async function nextAction(
  context: Context,
  caller: Caller,
): Promise<NextAction | undefined> {
  const { database, settings } = context;
  const run = await checkOwnership(context, caller);
  if (run === undefined) return undefined;
  await rejectLateCorrections(database, run);
  const snapshot = await takeSnapshot(context, run, caller);

  const { anyOpen, anyToClose, waitMs } = await pendingWorkOf(database, run);
  if (anyToClose) return { ...snapshot, next: 'close' };
  if (needsSearch(run)) return { ...snapshot, next: 'prepare' };
  if (!anyOpen) return { ...snapshot, next: 'finish' };
  if (waitMs !== null && waitMs <= 0) return { ...snapshot, next: 'collect' };

  await markIdle(database, run, snapshot.revision);
  // Polling also finds a stop whose signal could not be sent.
  const longestMs = settings.BILLONCE_POLL_INTERVAL;
  return { ...snapshot, next: 'wait', waitMs: Math.min(waitMs ?? longestMs, longestMs) };
}

/** The next page of bills that are due, after `afterSeq`. */
export async function nextPage(
  context: Context,
  caller: Caller,
  afterSeq: number,
): Promise<NextPage | undefined> {
  const run = await checkOwnership(context, caller);
  if (run === undefined) return undefined;
  const snapshot = await takeSnapshot(context, run, caller);
  const { series, period, batched, watchDeclines } = run;

  const pace = await paceOf(context);
  const isSample = afterSeq === 0 && watchDeclines && 'pending' in snapshot.progress.counts;
  const batchSize = Math.min(Math.max(pace.rate * BATCH_SECONDS, CHILDREN_PER_PAGE), MAX_BATCH);
  const fullSize = context.settings.BILLONCE_PAGE_SIZE ?? (batched ? batchSize : CHILDREN_PER_PAGE);
  const size = Math.min(fullSize, isSample ? FIRST_SLICE : batched ? MAX_BATCH : MOST_CHILDREN);

  const due = await dueBills(context.database, run, { afterSeq, limit: size });
  const throughSeq = due.at(-1)?.seq;
  if (throughSeq === undefined) return snapshot;
  // More bills are open than the vault sends at once, so that it never waits for the ledger.
  const open = Math.ceil(pace.concurrency * 1.5);
  const width = batched ? open : Math.min(open, MAX_CHILDREN_OPEN);
  const range = { afterSeq, throughSeq, size, hasNext: due.length === size };
  const page = { series, period, ...range, batched, width, watchDeclines, isSample };
  return { ...snapshot, page };
}

export async function readProgress(
  { database }: Context,
  name: RunName,
): Promise<Progress | undefined> {
  const run = await findOwnedRun(database, name);
  return run && { state: run.state, reason: run.reason, ...(await totalsOf(database, run)) };
}

async function paceOf({ vault }: Context): Promise<Pick<VaultInfo, 'rate' | 'concurrency'>> {
  try {
    return await vault.info();
  } catch (error) {
    // The first bills will meet the same refusal, and halt the run with its reason.
    if (error instanceof VaultError && isFirmRefusal(error)) return { rate: 1, concurrency: 1 };
    throw error;
  }
}

/** Stops the run if the ledger was restored from a backup, or its last workflow was terminated. */
async function checkOwnership(
  { database }: Context,
  caller: Caller,
): Promise<OwnedRun | undefined> {
  const run = await findOwnedRun(database, caller);
  if (run === undefined) return undefined;
  if (run.revision < caller.seenRevision) {
    await haltForApproval(database, run, RESTORED);
  } else if (run.driver !== null && run.driver !== caller.driver) {
    await changeRunState(database, run, 'pause', { actor: BILLONCE, reason: TERMINATED });
  } else {
    return run;
  }
  return findOwnedRun(database, caller);
}

async function takeSnapshot(
  { database }: Context,
  run: OwnedRun,
  { driver }: Caller,
): Promise<Snapshot> {
  const revision = await advanceRevision(database, run, driver);
  await foldRunningTotals(database, run);
  const totals = await totalsOf(database, run);
  return { revision, progress: { state: run.state, reason: run.reason, ...totals } };
}
