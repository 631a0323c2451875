import type { Connections } from '../connections.js';
import type { RunName, RunState } from '../domain/run.js';
import type { Totals } from '../domain/statuses.js';
import { type Run, TERMINATED, findRun } from '../ledger/runs.js';
import { totalsOf } from '../ledger/totals.js';
import { plansAwaitingApproval } from '../plans/waiting-plans.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { countPaidAfterSkip } from '../reconciliation/overpayments.js';
import { type Verdict, latestVerdict } from '../reconciliation/reconciliations.js';
import {
  type Exception,
  WORTH_A_LOOK,
  countHeldRejectedRows,
  sampleExceptions,
} from './exceptions.js';
import { type Stall, findRunStall } from './stall.js';
import { isWorkflowOpen, workflowLink } from './workflow.js';

export interface RunStatus extends RunName, Totals {
  state: RunState | 'finished';
  /** Why the run is stopped. */
  reason: string | null;
  /** `resume` is not enough: the plan must be approved again. */
  needsApproval: boolean;
  /** Nothing is due for now. */
  idle: boolean;
  /** Set when the run has open bills or refunds, and nothing is working on them. */
  stall: Stall | null;
  /** The run is stopped or stalled, or holds something that will not pass by itself. */
  personNeeded: boolean;
  collectUntil: Date;
  /** A few of the bills that are not simply paid. */
  exceptions: Exception[];
  /** How many of those counted as `held` are rejected rows, which no release frees. */
  rejectedRows: number;
  /** Bills that were paid although skipped, and are neither refunded nor accepted. */
  paidAfterSkip: number;
  /** Of the latest comparison with Stripe, if there has been one. */
  reconciliation: Verdict | null;
  temporalUiUrl?: string;
}

const EXCEPTIONS_SHOWN = 10;
/** A workflow may take this long to appear after an approval or a resume. */
const START_GRACE_MS = 5000;

export async function requireRun(database: Queryable, name: RunName): Promise<Run> {
  const run = await findRun(database, name);
  if (run !== undefined) return run;
  const [plan] = await plansAwaitingApproval(database, name);
  const advice = plan
    ? `Plan ${plan.id} awaits approval: billonce run --plan ${plan.id}`
    : '"billonce status" lists the runs.';
  throw new Refusal(
    `There is no run for ${name.period} in series ${name.series}. ${advice}`,
    [],
    'not_found',
  );
}

export function stateOfRun({ state, finishedAt }: Run): RunStatus['state'] {
  return finishedAt === null || state === 'cancelled' || state === 'revoked' ? state : 'finished';
}

export async function statusOf(connections: Connections, name: RunName): Promise<RunStatus> {
  const { database, settings } = connections;
  let run = await requireRun(database, name);
  // The ledger is read while Temporal's client loads, which is most of a command's time.
  const [firstReading, isOrphaned] = await Promise.all([
    readLedger(database, run),
    hasLostItsWorkflow(connections, run),
  ]);
  if (isOrphaned) {
    // It may just have finished; if not, a run with no workflow counts as paused.
    run = await requireRun(database, name);
    if (run.finishedAt === null) run = { ...run, state: 'paused', reason: TERMINATED, idle: true };
  }
  const { totals, exceptions, rejectedRows, paidAfterSkip, reconciliation } = isOrphaned
    ? await readLedger(database, run)
    : firstReading;

  const stall = (await findRunStall(connections, run)) ?? null;
  const state = stateOfRun(run);
  const stopped = state !== 'active' && state !== 'finished';
  // A bill is also unknown for the moment that its charge is in flight.
  const inDoubt = run.idle && 'unknown' in totals.counts;
  return {
    series: run.series,
    period: run.period,
    state,
    reason: stopped ? run.reason : null,
    needsApproval: run.needsApproval,
    idle: run.idle,
    stall,
    personNeeded:
      stopped ||
      !!stall ||
      inDoubt ||
      'held' in totals.counts ||
      paidAfterSkip > 0 ||
      !!reconciliation?.remaining,
    ...totals,
    collectUntil: run.collectUntil,
    exceptions,
    rejectedRows,
    paidAfterSkip,
    reconciliation,
    temporalUiUrl: workflowLink(settings, run),
  };
}

async function readLedger(
  database: Queryable,
  run: Run,
): Promise<
  Pick<RunStatus, 'exceptions' | 'rejectedRows' | 'paidAfterSkip' | 'reconciliation'> & {
    totals: Totals;
  }
> {
  const totals = await totalsOf(database, run);
  const exceptions = WORTH_A_LOOK.some((status) => status in totals.counts)
    ? await sampleExceptions(database, run, EXCEPTIONS_SHOWN)
    : [];
  const rejectedRows = totals.counts.held ? await countHeldRejectedRows(database, run) : 0;
  return {
    totals,
    exceptions,
    rejectedRows,
    paidAfterSkip: await countPaidAfterSkip(database, run),
    reconciliation: (await latestVerdict(database, run)) ?? null,
  };
}

/** False if Temporal cannot be asked: the ledger's state is then shown. */
async function hasLostItsWorkflow(connections: Connections, run: Run): Promise<boolean> {
  const { settings } = connections;
  if (run.state !== 'active' || run.finishedAt !== null || !settings.TEMPORAL_ADDRESS) return false;
  if (run.driver === null && Date.now() - run.changedAt.getTime() < START_GRACE_MS) return false;
  try {
    return !(await isWorkflowOpen(await connections.temporal(), settings, run));
  } catch {
    return false;
  }
}
