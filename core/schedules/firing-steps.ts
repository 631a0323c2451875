import { existsSync } from 'node:fs';
import type { WorkerContext } from '../context.js';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';
import type { Settings } from '../platform/settings.js';
import { approveMonth } from './approve-month.js';
import { answerCheck, scheduleToCheck } from './check-queries.js';
import { claimIfDue } from './claim-month.js';
import {
  type Claim,
  type MonthOutcome,
  type MonthRecord,
  claimedMonth,
  planApprovedBySchedule,
  recordMonth,
} from './months.js';
import { planMonth } from './plan-month.js';
import { findSchedule } from './queries.js';
import type { Schedule } from './schedule.js';
import { fixedFolderOf } from './source-template.js';
import { NO_SOURCE_URL } from './source.js';

// Any client of Temporal can call these with any arguments. So an argument only names a row of the
// ledger, and the row says what may be done.

/** Reasons can quote a row, so they stay in the ledger. Undefined: the month is another firing's. */
export type MonthStep = { outcome: MonthOutcome; planId?: string | null } | undefined;

/** True also if a trigger or a worker has claimed the month for this firing. */
export async function claimScheduledMonth(
  { database }: WorkerContext,
  claim: Claim,
): Promise<boolean> {
  await claimIfDue(database, claim);
  return (await claimedMonth(database, claim)) !== undefined;
}

export async function planScheduledMonth(
  context: WorkerContext,
  { claim }: { claim: Claim },
): Promise<MonthStep> {
  const month = await claimedMonth(context.database, claim);
  const schedule = month && (await findSchedule(context.database, month.series));
  if (!schedule) return undefined;
  if (month.approvablePlanId) return { outcome: 'planning', planId: month.approvablePlanId };

  const record = await planMonth(context, schedule, month).catch((error: unknown): MonthRecord => ({
    outcome: month.isLastTry ? 'refused' : 'retrying',
    reason: messageOf(error),
  }));
  return recordStep(context, month, record);
}

export async function approveScheduledMonth(
  context: WorkerContext,
  { claim }: { claim: Claim },
): Promise<MonthStep> {
  const month = await claimedMonth(context.database, claim);
  const planId = month?.approvablePlanId;
  const schedule = month && (await findSchedule(context.database, month.series));
  if (!schedule || !planId) {
    // An earlier try may have approved the month and then lost its claim, before it woke the run.
    const approved = await planApprovedBySchedule(context.database, claim);
    if (approved) await context.wake({ series: claim.series, period: claim.period });
    return undefined;
  }

  const approval = { claim, planId, batched: schedule.batched };
  const record = await approveMonth(context, approval).catch(async (error: unknown) => {
    await recordStep(context, claim, { outcome: 'retrying', planId, reason: messageOf(error) });
    throw error;
  });
  return recordStep(context, claim, record);
}

/** Answers in the ledger, where no client of Temporal can read or forge the answer. */
export async function findScheduleObstacles(
  { database, settings }: WorkerContext,
  checkId: string,
): Promise<void> {
  const schedule = await scheduleToCheck(database, checkId);
  if (schedule) await answerCheck(database, checkId, obstaclesTo(schedule, settings));
}

/** What a worker lacks to serve a schedule. Its files and settings need not be the command's. */
function obstaclesTo({ source, ceiling }: Schedule, settings: Settings): string[] {
  const obstacles: string[] = [];
  if (source.kind === 'sql' && settings.BILLONCE_SOURCE_URL === undefined) {
    obstacles.push(NO_SOURCE_URL);
  }
  if (source.kind === 'file' && !existsSync(fixedFolderOf(source.path))) {
    obstacles.push(`The worker sees no folder ${fixedFolderOf(source.path)}.`);
  }
  if (ceiling && settings.BILLONCE_VAULT_TOKEN !== undefined) {
    obstacles.push(
      'The worker holds the admin token, which no ceiling binds. Give it BILLONCE_VAULT_WORKER_TOKEN.',
    );
  }
  return obstacles;
}

async function recordStep(
  { database, wake }: WorkerContext,
  claim: Claim,
  { outcome, planId, reason }: MonthRecord,
): Promise<MonthStep> {
  // Before the record, which ends the firing: an approved month must always get its workflow.
  if (outcome === 'approved') await wake({ series: claim.series, period: claim.period });
  const record = { outcome, planId, reason: reason && redactSecrets(reason) };
  return (await recordMonth(database, claim, record)) ? { outcome, planId } : undefined;
}
