import { existsSync } from 'node:fs';
import { queueNotices } from '../approvals/notice-queue.js';
import type { WorkerContext } from '../context.js';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';
import type { Settings } from '../platform/settings.js';
import { approvePeriod } from './approve-period.js';
import { answerCheck, scheduleToCheck } from './check-queries.js';
import { claimIfDue } from './claim-period.js';
import { describeHeld } from './held-bills.js';
import {
  type Claim,
  type PeriodOutcome,
  type PeriodRecord,
  claimedPeriod,
  planApprovedBySchedule,
  recordPeriod,
} from './periods.js';
import { planPeriod } from './plan-period.js';
import { findSchedule } from './queries.js';
import type { Schedule } from './schedule.js';
import { fixedFolderOf } from './source-template.js';
import { NO_SOURCE_URL } from './source.js';

// Any client of Temporal can call these with any arguments. So an argument only names a row of the
// ledger, and the row says what may be done. Saved histories hold their names, which say
// "month" for a period of any length.

/** Reasons can quote a row, so they stay in the ledger. Undefined: the period is another firing's. */
export type PeriodStep = { outcome: PeriodOutcome; planId?: string | null } | undefined;

/** True also if a trigger or a worker has claimed the period for this firing. */
export async function claimScheduledMonth(
  { database }: WorkerContext,
  claim: Claim,
): Promise<boolean> {
  await claimIfDue(database, claim);
  return (await claimedPeriod(database, claim)) !== undefined;
}

export async function planScheduledMonth(
  context: WorkerContext,
  { claim }: { claim: Claim },
): Promise<PeriodStep> {
  const claimed = await claimedPeriod(context.database, claim);
  const schedule = claimed && (await findSchedule(context.database, claimed.series));
  if (!schedule) return undefined;
  if (claimed.approvablePlanId) return { outcome: 'planning', planId: claimed.approvablePlanId };

  const record = await planPeriod(context, schedule, claimed).catch(
    (error: unknown): PeriodRecord => ({
      outcome: claimed.isLastTry ? 'refused' : 'retrying',
      reason: messageOf(error),
    }),
  );
  return recordStep(context, claimed, record);
}

export async function approveScheduledMonth(
  context: WorkerContext,
  { claim }: { claim: Claim },
): Promise<PeriodStep> {
  const claimed = await claimedPeriod(context.database, claim);
  const planId = claimed?.approvablePlanId;
  const schedule = claimed && (await findSchedule(context.database, claimed.series));
  if (!schedule || !planId) {
    // An earlier try may have approved the period and then lost its claim, before it woke the run.
    const approved = await planApprovedBySchedule(context.database, claim);
    if (approved) await context.wake({ series: claim.series, period: claim.period });
    return undefined;
  }

  const approval = { claim, planId, batched: schedule.batched };
  const record = await approvePeriod(context, approval).catch(async (error: unknown) => {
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
  { outcome, planId, reason }: PeriodRecord,
): Promise<PeriodStep> {
  // Before the record, which ends the firing: an approved period must always get its workflow.
  if (outcome === 'approved') await wake({ series: claim.series, period: claim.period });
  const why = outcome === 'approved' ? await describeHeld(database, claim) : reason;
  const record = { outcome, planId, reason: why && redactSecrets(why) };
  if (!(await recordPeriod(database, claim, record))) return undefined;
  if (outcome === 'waiting' && planId) await queueNotices(database, planId);
  return { outcome, planId };
}
