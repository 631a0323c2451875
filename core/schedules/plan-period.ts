import type { VaultClient } from '../../vault/client.js';
import type { Status } from '../domain/statuses.js';
import { bindAccount } from '../ledger/account.js';
import { type Run, findRun } from '../ledger/runs.js';
import type { Cause } from '../plans/causes.js';
import type { Effect } from '../plans/difference/planned-bill.js';
import { discardPlan } from '../plans/discard.js';
import { OVERRIDES } from '../plans/guards.js';
import { type PlanContext, makePlan } from '../plans/make-plan.js';
import type { PlanSummary } from '../plans/plan-summary.js';
import { sumOf } from '../plans/sum.js';
import { plural } from '../platform/counts.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { Settings } from '../platform/settings.js';
import { ceilingProblem } from './ceiling.js';
import { holdsProblem } from './held-bills.js';
import {
  type ClaimedPeriod,
  type PeriodRecord,
  SCHEDULE,
  claimedPeriod,
  planApprovedBySchedule,
  rivalPlan,
} from './periods.js';
import type { Schedule } from './schedule.js';
import { hasContent, sourceFor } from './source.js';

export interface PeriodContext extends Omit<PlanContext, 'rate'> {
  vault: VaultClient;
  settings: Settings;
}

const PROBLEMS_KEPT = 20;
const GRANTING_EFFECTS = new Set<Effect>(['new', 'reopened', 'corrected', 'found']);
const NOT_COLLECTED = new Set<Status>(['held', 'skipped', 'cancelled']);
/** Approval charges nothing for these, but must carry the sum, use the credit or stop the bill. */
const TO_RECORD = new Set<Cause>(['below_minimum', 'credited', 'stopped']);

/**
 * Plans a period, and says what is to become of it: `planning`, with a plan, means that the schedule
 * may approve it. Throws on a fault that may pass.
 */
export async function planPeriod(
  context: PeriodContext,
  schedule: Schedule,
  claim: ClaimedPeriod,
): Promise<PeriodRecord> {
  const { database } = context;
  const planId = await planApprovedBySchedule(database, claim);
  if (planId !== undefined) return { outcome: 'approved', planId };
  const earlier = await findRun(database, claim);
  if (earlier && earlier.state !== 'active') return leftToOperator(earlier);

  const plan = await planOrRefuse(context, schedule, claim).catch((error: unknown) => {
    if (earlier && error instanceof Refusal) return error;
    throw error;
  });
  const run = await findRun(database, claim);
  if (plan instanceof Refusal) {
    const reason = reasonOf(plan);
    return run ? leftToOperator(run, reason) : { outcome: 'refused', reason };
  }

  const instead =
    (await reasonToDiscard(database, claim, plan, run)) ?? skipIfEmpty(schedule, plan);
  if (instead) {
    await discardPlan(database, plan.id);
    return instead;
  }
  const reason = run
    ? `an operator has run this period, but not ${plural(newBills(plan), 'bill')} of the schedule's source`
    : reasonToWait(context, schedule, plan);
  return { outcome: reason ? 'waiting' : 'planning', planId: plan.id, reason };
}

export function leftToOperator({ state }: Run, sourceProblem?: string): PeriodRecord {
  const reason = `an operator has run this period${state === 'active' ? '' : `, and it is ${state}`}`;
  const unread = sourceProblem
    ? `. The schedule's own source was not compared: ${sourceProblem}`
    : '';
  return { outcome: 'skipped', reason: reason + unread };
}

/** A source that is there and is refused needs an operator. One that is missing or empty may yet come. */
async function planOrRefuse(
  context: PeriodContext,
  schedule: Schedule,
  { series, period, guards: lifted, makers }: ClaimedPeriod,
): Promise<PlanSummary | Refusal> {
  const source = sourceFor(schedule, period, context.settings);
  const info = await context.vault.info();
  await bindAccount(context.database, info);
  const { options, allowEmpty } = schedule;
  const guards = allowEmpty ? { ...lifted, allowEmpty } : lifted;
  try {
    return await makePlan(
      { ...context, rate: info.rate },
      { series, period, source, options, guards, createdBy: SCHEDULE, makers },
    );
  } catch (error) {
    if (error instanceof Refusal && (await hasContent(source).catch(() => false))) return error;
    throw error;
  }
}

/** A plan supersedes the period's others, so it is kept only where it is needed. */
async function reasonToDiscard(
  database: Queryable,
  claim: ClaimedPeriod,
  plan: PlanSummary,
  run: Run | undefined,
): Promise<PeriodRecord | undefined> {
  if (!(await claimedPeriod(database, claim))) return { outcome: 'skipped' };
  if (run && (run.state !== 'active' || newBills(plan) === 0)) return leftToOperator(run);
  const rival = claim.triggered ? undefined : await rivalPlan(database, plan.id);
  return (
    rival && {
      outcome: 'waiting',
      planId: rival.id,
      reason:
        `${rival.createdBy} planned this period from other rows than the schedule's source now has. ` +
        'Run that plan, or trigger the schedule to replace it',
    }
  );
}

function skipIfEmpty({ allowEmpty }: Schedule, plan: PlanSummary): PeriodRecord | undefined {
  if (!allowEmpty || hasWork(plan) || plan.cannotCharge.length > 0) return undefined;
  return { outcome: 'skipped', reason: 'the source has nothing new to bill' };
}

function hasWork({ toCharge, effects, notCharged }: PlanSummary): boolean {
  return (
    toCharge.bills > 0 ||
    effects.found !== undefined ||
    notCharged.some(({ cause }) => TO_RECORD.has(cause))
  );
}

function reasonToWait(
  { settings }: PeriodContext,
  { ceiling, allowEmpty }: Schedule,
  plan: PlanSummary,
): string | undefined {
  const holds = holdsProblem(plan);
  if (holds) return holds;
  const overrides = plan.remarks.overrides.filter(
    (flag) => !(allowEmpty && flag === OVERRIDES.allowEmpty.flag),
  );
  if (overrides.length > 0) return `a guard was lifted with ${overrides.join(' ')}`;
  if (ceiling === undefined) return 'the schedule has no ceiling to approve within';
  if (settings.BILLONCE_VAULT_TOKEN !== undefined) {
    return 'the worker holds the admin token, which no ceiling binds: give it BILLONCE_VAULT_WORKER_TOKEN';
  }
  if (!hasWork(plan)) return 'none of its bills can be charged as it stands';

  // A bill that lacks a payment method is granted too: it is charged as soon as it has one.
  const granted = plan.breakdown.filter(
    ({ effect, status }) => GRANTING_EFFECTS.has(effect) && !NOT_COLLECTED.has(status),
  );
  const totals = Object.entries(sumOf(granted).totals);
  return ceilingProblem(
    totals.map(([currency, amountMinor]) => ({ currency, amountMinor })),
    ceiling,
  );
}

/** Rejected rows always count as new, and are never charged. */
function newBills({ breakdown }: PlanSummary): number {
  const fresh = breakdown.filter(({ effect }) => effect === 'new');
  return sumOf(fresh.filter(({ status }) => !NOT_COLLECTED.has(status))).bills;
}

function reasonOf({ message, problems }: Refusal): string {
  const more = problems.length > PROBLEMS_KEPT ? ['and more'] : [];
  return [message, ...problems.slice(0, PROBLEMS_KEPT), ...more].join('\n');
}
