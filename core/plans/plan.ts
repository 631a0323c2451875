import { z } from 'zod';
import { type CallOptions, type Run, byOf, checkOptions } from '../call.js';
import { EVERY_SERVICE, checkAccount, withConnections } from '../connections.js';
import { runNameFrom } from '../runs/run-name.js';
import type { ReadOptions, Source, SourceRecord } from '../sources/types.js';
import { requireCurrentPlan } from './approve.js';
import { type GuardOptions, refuseFuturePeriod } from './guards.js';
import { type PlanContext, makePlan } from './make-plan.js';
import { OVERRIDE_OPTIONS, READ_OPTIONS } from './options.js';
import { type PlanSummary, summarizePlan } from './plan-summary.js';

/** Each row has a file's columns as its keys: `customer`, `amount_minor`, `currency` and so on. */
export type Rows = Iterable<SourceRecord> | AsyncIterable<SourceRecord>;

export interface ReadPlanOptions extends CallOptions {
  /** First starts all that `start` needs, so that nobody is asked to approve what cannot start. */
  startServices?: boolean;
}

export interface PlanOptions extends Run, ReadPlanOptions {
  reading?: ReadOptions;
  guards?: GuardOptions;
  /** Who is asking, for the record. By default, the system's user and host. */
  actor?: string;
  onProgress?: (message: string) => void;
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
    actor: z.string(),
    onProgress: z.function(),
    startServices: z.boolean(),
  });
  const request = {
    ...runNameFrom(options.period, options.series),
    source: 'kind' in from ? from : ({ kind: 'rows', rows: from } as const),
    options: options.reading ?? {},
    guards: options.guards ?? {},
    createdBy: byOf(options).actor,
    onProgress: options.onProgress,
  };
  // `makePlan` checks this too, but only once the services have started.
  refuseFuturePeriod(request.period, request.guards);
  return withAccount(options, (context) => makePlan(context, request));
}

export function readPlan(planId: string, options: ReadPlanOptions = {}): Promise<Plan> {
  return withAccount(options, async (context) => {
    await requireCurrentPlan(context.database, planId);
    return summarizePlan(context, planId);
  });
}

function withAccount(
  options: ReadPlanOptions,
  summarize: (context: PlanContext) => Promise<PlanSummary>,
): Promise<Plan> {
  return withConnections(
    options.startServices ? EVERY_SERVICE : ['database', 'vault'],
    options,
    async (connections) => {
      const { rate, account, livemode } = await checkAccount(connections);
      const context = {
        database: connections.database,
        gateway: await connections.gateway(),
        rate,
      };
      return { ...(await summarize(context)), account, livemode };
    },
  );
}
