import { z } from 'zod';
import { queueNotices } from '../approvals/notice-queue.js';
import { type CallOptions, type Run, checkOptions, checkRequired } from '../call.js';
import {
  type Connections,
  EVERY_SERVICE,
  type Service,
  checkAccount,
  withConnections,
} from '../connections.js';
import { canonicalPeriod, periodLength } from '../domain/period.js';
import { inBulk } from '../ledger/bulk.js';
import { Refusal } from '../platform/errors.js';
import { runNameFrom, seriesFilterFrom } from '../runs/run-name.js';
import type { ReadOptions, Source, SourceRecord } from '../sources/types.js';
import type { OnProgress } from '../stripe/read-progress.js';
import { recordAct } from '../users/audit-events.js';
import { withAuthority } from '../users/authority.js';
import { requireCurrentPlan } from './approve.js';
import { decidePlan } from './decide-plan.js';
import { discardPlan } from './discard.js';
import type { Maker } from './freeze.js';
import { type GuardOptions, refuseFuturePeriod } from './guards.js';
import { type PlanContext, makePlan } from './make-plan.js';
import { OVERRIDE_OPTIONS, READ_OPTIONS, withLayoutLoaded } from './options.js';
import { type PlanSummary, summarizePlan } from './plan-summary.js';
import { planReopening } from './reopen.js';
import { forgetLayout } from './series-layouts.js';

/** Each row has a file's columns as its keys: `customer`, `amount_minor`, `currency` and so on. */
export type Rows = Iterable<SourceRecord> | AsyncIterable<SourceRecord>;

export interface ReadPlanOptions extends CallOptions {
  /** First starts all that `start` needs, so that nobody is asked to approve what cannot start. */
  startServices?: boolean;
}

export interface PlanOptions extends Run, ReadPlanOptions {
  reading?: ReadOptions;
  guards?: GuardOptions;
  /** The amounts are invoice totals: a paid invoice is charged or refunded the difference. */
  adjust?: boolean;
  /** Leaves invoices that fall due after this day, such as `2027-01-31`, for a later plan. */
  dueBy?: string;
  /** Who is asking, for the record. By default, the system's user and host. */
  actor?: string;
  onProgress?: OnProgress;
}

export interface ReopenOptions extends Partial<Run>, ReadPlanOptions {
  /** Needed for a reference that several customers have. */
  customer?: string;
  actor?: string;
}

export interface Plan extends PlanSummary {
  /** The Stripe account that would be charged, and whether its money is real. */
  account: string;
  livemode: boolean;
}

const guards = z.strictObject({
  expectTotal: z.array(z.string()),
  expectCount: z.int().min(0),
  ...OVERRIDE_OPTIONS,
});

export async function plan(from: Rows | Source, options: PlanOptions): Promise<Plan> {
  checkOptions(options, {
    period: z.string(),
    series: z.string(),
    reading: READ_OPTIONS,
    guards: guards.partial(),
    adjust: z.boolean(),
    dueBy: z.string(),
    actor: z.string(),
    onProgress: z.function(),
    startServices: z.boolean(),
  });
  const request = {
    ...runNameFrom(options.period, options.series),
    source: 'kind' in from ? from : ({ kind: 'rows', rows: from } as const),
    options: withLayoutLoaded(options.reading),
    guards: options.guards ?? {},
    adjust: options.adjust || undefined,
    dueBy: options.dueBy === undefined ? undefined : dayFrom(options.dueBy),
    onProgress: options.onProgress,
  };
  // `makePlan` checks this too, but only once the services have started.
  refuseFuturePeriod(request.period, request.guards);
  return asMaker(options, (context, maker) => makePlan(context, { ...request, ...maker }));
}

export function readPlan(planId: string, options: ReadPlanOptions = {}): Promise<Plan> {
  return withConnections(servicesFor(options), options, (connections) =>
    withAccount(connections, async (context) => {
      await requireCurrentPlan(context.database, planId);
      await inBulk(context.database, (transaction) => decidePlan(transaction, planId));
      return summarizePlan(context, planId);
    }),
  );
}

export async function reopen(references: string[], options: ReopenOptions = {}): Promise<Plan> {
  checkRequired({ references }, { references: z.array(z.string()).min(1) });
  const text = z.string();
  checkOptions(options, {
    period: text,
    series: text,
    customer: text,
    actor: text,
    startServices: z.boolean(),
  });
  const request = {
    references,
    series: seriesFilterFrom(options.series),
    period: options.period === undefined ? undefined : runNameFrom(options.period).period,
    customer: options.customer?.trim(),
  };
  return asMaker(options, (context, maker) => planReopening(context, { ...request, ...maker }));
}

export function discard(planId: string, options: CallOptions = {}): Promise<void> {
  checkOptions(options, {});
  return withAuthority('operator', ['database'], options, async ({ database }, caller) => {
    const { series } = await discardPlan(database, planId);
    await forgetLayout(database, series);
    await recordAct(database, caller, 'plan discarded', { subject: planId });
  });
}

function dayFrom(text: string): string {
  const day = canonicalPeriod(text);
  if (day !== undefined && periodLength(day) === 'day') return day;
  throw new Refusal(`"${text}" is not a day. Write it as in 2027-01-31.`, [], 'invalid_options');
}

function servicesFor({ startServices }: ReadPlanOptions): readonly Service[] {
  return startServices ? EVERY_SERVICE : ['database', 'vault'];
}

function asMaker(
  options: PlanOptions | ReopenOptions,
  make: (context: PlanContext, maker: Maker) => Promise<PlanSummary>,
): Promise<Plan> {
  return withAuthority('operator', servicesFor(options), options, async (connections, caller) => {
    const maker = { createdBy: caller.actor, makers: caller.user ? [caller.user.email] : [] };
    const made = await withAccount(connections, (context) => make(context, maker));
    if (caller.needsApprover) await queueNotices(connections.database, made.id);
    return made;
  });
}

async function withAccount(
  connections: Connections,
  summarize: (context: PlanContext) => Promise<PlanSummary>,
): Promise<Plan> {
  const { rate, account, livemode } = await checkAccount(connections);
  const context = { database: connections.database, gateway: await connections.gateway(), rate };
  return { ...(await summarize(context)), account, livemode };
}
