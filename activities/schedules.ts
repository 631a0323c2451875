import { existsSync } from 'node:fs';
import { periodOfFiring, type Timing } from '../billing/schedule-calendar.js';
import { fixedFolderOf } from '../billing/schedule-source.js';
import { type MonthApproval, approveMonth } from '../intake/scheduling/approve-month.js';
import { type MonthRequest, planMonth } from '../intake/scheduling/plan-month.js';
import { NO_SOURCE_URL, type Schedule } from '../intake/scheduling/schedule.js';
import {
  type Claim,
  type MonthOutcome,
  type MonthRecord,
  claimMonth,
  holdsClaim,
  recordMonth,
} from '../ledger/scheduled-plans.js';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';
import type { ActivityContext } from './context.js';

export type { Schedule };

/** A firing that a person asked for. */
export type Trigger = Pick<MonthRequest, 'guards'> & { period: string };

/** Reasons can quote a row, so they stay in the ledger. Undefined: the month is another firing's. */
export type MonthStep = { outcome: MonthOutcome; planId?: string | null } | undefined;

/** The zone's rules can change, so the period is worked out here and not in the workflow. */
export function findScheduledPeriod(
  _context: ActivityContext,
  timing: Timing,
  scheduledMs: number,
): Promise<string | undefined> {
  return Promise.resolve(periodOfFiring(timing, scheduledMs));
}

export function claimScheduledMonth({ database }: ActivityContext, claim: Claim): Promise<boolean> {
  return claimMonth(database, claim);
}

export async function planScheduledMonth(
  context: ActivityContext,
  request: MonthRequest,
  isLastTry: boolean,
): Promise<MonthStep> {
  if (!(await holdsClaim(context.database, request.claim))) return undefined;
  const record = await planMonth(context, request).catch((error: unknown): MonthRecord => ({
    outcome: isLastTry ? 'refused' : 'retrying',
    reason: messageOf(error),
  }));
  return conclude(context, request.claim, record);
}

export async function approveScheduledMonth(
  context: ActivityContext,
  approval: MonthApproval,
): Promise<MonthStep> {
  const { claim, planId } = approval;
  const record = await approveMonth(context, approval).catch(async (error: unknown) => {
    await conclude(context, claim, { outcome: 'retrying', planId, reason: messageOf(error) });
    throw error;
  });
  return conclude(context, claim, record);
}

/** What a worker lacks to serve a schedule. Its files and settings need not be the command's. */
export function findScheduleObstacles(
  { settings }: ActivityContext,
  { source, ceiling }: Schedule,
): Promise<string[]> {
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
  return Promise.resolve(obstacles);
}

async function conclude(
  { database, wake }: ActivityContext,
  claim: Claim,
  { outcome, planId, reason }: MonthRecord,
): Promise<MonthStep> {
  // Before the record, which ends the firing: an approved month must never be left asleep.
  if (outcome === 'approved') await wake({ series: claim.series, period: claim.period });
  const record = { outcome, planId, reason: reason && redactSecrets(reason) };
  return (await recordMonth(database, claim, record)) ? { outcome, planId } : undefined;
}
