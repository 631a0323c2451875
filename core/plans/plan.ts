import { z } from 'zod';
import { type CallOptions, type Run, checkOptions } from '../call.js';
import { checkAccount, withConnections } from '../connections.js';
import { NUMBER_FORMATS } from '../domain/decimal.js';
import { actor } from '../platform/actor.js';
import { runNameFrom } from '../runs/run-name.js';
import {
  COLUMN_ROLES,
  FILE_FORMATS,
  type ReadOptions,
  type Source,
  type SourceRecord,
} from '../sources/types.js';
import { requireCurrentPlan } from './approve.js';
import { type GuardOptions, OVERRIDE_NAMES, refuseFuturePeriod } from './guards.js';
import { type PlanContext, makePlan } from './make-plan.js';
import { type PlanSummary, summarizePlan } from './plan-summary.js';

/** Each row has a file's columns as its keys: `customer`, `amount_minor`, `currency` and so on. */
export type Rows = Iterable<SourceRecord> | AsyncIterable<SourceRecord>;

export interface PlanOptions extends Run, CallOptions {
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

const reading = z.strictObject({
  columns: z.partialRecord(z.enum(COLUMN_ROLES), z.string().optional()),
  currency: z.string(),
  numberFormat: z.enum(NUMBER_FORMATS),
  amountUnit: z.enum(['major', 'minor']),
  amountBelongsToInvoice: z.boolean(),
  match: z.discriminatedUnion('by', [
    z.strictObject({ by: z.enum(['id', 'email', 'name']) }),
    z.strictObject({ by: z.literal('metadata'), key: z.string() }),
  ]),
  format: z.enum(FILE_FORMATS),
  sheet: z.string(),
  encoding: z.string(),
} satisfies Record<keyof ReadOptions, z.ZodType>);

const guards = z.strictObject({
  expectTotal: z.array(z.string()),
  expectCount: z.int().min(0),
  ...Object.fromEntries(OVERRIDE_NAMES.map((name) => [name, z.boolean()])),
});

/** Checks the rows, and freezes what would be charged. It moves no money. */
export async function plan(from: Rows | Source, options: PlanOptions): Promise<Plan> {
  checkOptions(options, {
    period: z.string(),
    series: z.string(),
    reading: reading.partial(),
    guards: guards.partial(),
    actor: z.string(),
    onProgress: z.function(),
  });
  const request = {
    ...runNameFrom(options.period, options.series),
    source: 'kind' in from ? from : ({ kind: 'rows', rows: from } as const),
    options: options.reading ?? {},
    guards: options.guards ?? {},
    createdBy: options.actor ?? actor(),
    onProgress: options.onProgress,
  };
  // Before any service is started.
  refuseFuturePeriod(request.period, request.guards);
  return withAccount(options, (context) => makePlan(context, request));
}

/** An earlier plan, as it would stand if it were approved now. One that is superseded is refused. */
export function readPlan(planId: string, options: CallOptions = {}): Promise<Plan> {
  return withAccount(options, async (context) => {
    await requireCurrentPlan(context.database, planId);
    return summarizePlan(context, planId);
  });
}

function withAccount(
  { environment }: CallOptions,
  summarize: (context: PlanContext) => Promise<PlanSummary>,
): Promise<Plan> {
  return withConnections(
    ['database', 'vault'],
    async (connections) => {
      const { rate, account, livemode } = await checkAccount(connections);
      const context = {
        database: connections.database,
        gateway: await connections.gateway(),
        rate,
      };
      return { ...(await summarize(context)), account, livemode };
    },
    environment,
  );
}
