import { z } from 'zod';
import { ensureServices, ensureVaultToStop } from '../../embedded/services.js';
import {
  ACTOR_OPTIONS,
  type ActorOptions,
  CUSTOMERS,
  type CallOptions,
  type Customers,
  type Run,
  byOf,
  checkOptions,
  checkRequired,
} from '../call.js';
import { type Connections, checkAccount, required, withConnections } from '../connections.js';
import { WHOLE } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { hasLostRefundWorkflow } from '../runs/stall.js';
import { type PartialRefund, type RefundEffects, previewRefunds, requireBills } from './preview.js';
import * as commit from './refund.js';
import * as reports from './report.js';
import type { RefundReport, RefundWaitOptions } from './report.js';
import * as requests from './requests.js';

export interface PreviewRefundOptions extends PartialRefund, CallOptions {}

export interface RefundPreview extends RunName, RefundEffects {
  customers: Customers;
  /** The number of a partial refund, or 0 for all that is left. */
  part: number;
  /** The Stripe account that would refund, and whether its money is real. */
  account: string;
  livemode: boolean;
}

const MAX_PART = 999;
const PART = z.int().min(1).max(MAX_PART);
const SOME_CUSTOMERS = z.array(z.string()).min(1);

export function previewRefund(
  { period, series }: Run,
  customers: Customers,
  options: PreviewRefundOptions = {},
): Promise<RefundPreview> {
  checkRequired({ customers }, { customers: CUSTOMERS });
  checkOptions(options, { amount: z.string(), part: PART, inAdditionTo: z.array(z.string()) });
  const name = runNameFrom(period, series);
  return withConnections(['database', 'vault'], options, async (connections) => {
    required(connections.settings, 'BILLONCE_VAULT_TOKEN');
    const { account, livemode } = await checkAccount(connections);
    const request = { ...options, ...name, customers: idsOf(customers) ?? [] };
    const { scope, ...effects } = await previewRefunds(await connections.context(), request);
    const { part } = scope;
    return { ...name, customers: scope.customers ?? 'all', part, ...effects, account, livemode };
  });
}

export function refund(
  preview: RefundPreview,
  options: ActorOptions & CallOptions = {},
): Promise<void> {
  // A preview may have been stored and edited. A partial one that lost its amount would refund all.
  checkRequired(
    preview,
    preview.part === WHOLE
      ? { customers: CUSTOMERS, amountMinor: z.undefined().optional() }
      : { customers: SOME_CUSTOMERS.max(1), part: PART, amountMinor: z.int().positive() },
  );
  checkOptions(options, ACTOR_OPTIONS);
  return withConnections(['database', 'temporal', 'vault'], options, async (connections) => {
    required(connections.settings, 'BILLONCE_VAULT_TOKEN');
    await checkAccount(connections);
    const scope = {
      ...(await scopeOf(connections, preview, preview.customers)),
      part: preview.part,
    };
    await commit.startRefunds(connections, { ...preview, scope }, byOf(options));
    // A worker also charges, so none is started until these bills have been stopped.
    await ensureServices(['worker'], options.environment);
  });
}

export function waitForRefunds(
  preview: Pick<RefundPreview, 'period' | 'series' | 'customers' | 'part'>,
  options: RefundWaitOptions & CallOptions = {},
): Promise<RefundReport> {
  checkRequired(preview, { customers: CUSTOMERS, part: z.int() });
  checkOptions(options, {
    onProgress: z.function(),
    onTrouble: z.function(),
    signal: z.instanceof(AbortSignal),
  });
  return withConnections(['database'], options, async (connections) => {
    const scope = {
      ...(await scopeOf(connections, preview, preview.customers)),
      part: preview.part,
    };
    await reports.waitForRefunds(connections, scope, options);
    return reports.reportRefunds(connections.database, scope);
  });
}

/** If the refunds' workflow was terminated or lost, `refund` starts it again. */
export function refundStatus(
  run: Run,
  customers: Customers = 'all',
  options: CallOptions = {},
): Promise<RefundReport & { workflowLost: boolean }> {
  checkRequired({ customers }, { customers: CUSTOMERS });
  checkOptions(options, {});
  const name = runNameFrom(run.period, run.series);
  return withConnections(['database'], options, async (connections) => {
    const scope = await scopeOf(connections, name, customers);
    const report = await reports.reportRefunds(connections.database, scope);
    const workflowLost = await hasLostRefundWorkflow(connections, scope.run);
    return { ...report, personNeeded: report.personNeeded || workflowLost, workflowLost };
  });
}

export async function stopRefunds(
  run: Run,
  options: ActorOptions & CallOptions = {},
): Promise<RefundReport & { stopped: number }> {
  checkOptions(options, ACTOR_OPTIONS);
  const name = runNameFrom(run.period, run.series);
  await ensureVaultToStop(options.environment);
  return withConnections(['database'], options, async (connections) => {
    const scope = await scopeOf(connections, name, 'all');
    const stopped = await commit.stopRefunds(connections, scope.run, byOf(options));
    return { ...(await reports.reportRefunds(connections.database, scope)), stopped };
  });
}

export function dropHeldRefunds(
  run: Run,
  customers: string[],
  options: ActorOptions & CallOptions = {},
): Promise<RefundReport & { dropped: number }> {
  checkRequired({ customers }, { customers: SOME_CUSTOMERS });
  checkOptions(options, ACTOR_OPTIONS);
  const name = runNameFrom(run.period, run.series);
  return withConnections(['database'], options, async (connections) => {
    const scope = await scopeOf(connections, name, customers);
    const dropped = await requests.dropHeldRefunds(connections.database, scope, byOf(options));
    return { ...(await reports.reportRefunds(connections.database, scope)), dropped };
  });
}

function idsOf(customers: Customers): string[] | null {
  return customers === 'all' ? null : customers.map((customer) => customer.trim());
}

/** Covers every part. It refuses a customer who has no bill in the run. */
async function scopeOf(
  connections: Connections,
  { period, series }: RunName,
  customers: Customers,
): Promise<Omit<requests.RefundScope, 'part'> & { part: null }> {
  const run = await requireRun(connections.database, runNameFrom(period, series));
  const scope = { run, customers: idsOf(customers) };
  await requireBills(connections, { ...scope, part: WHOLE });
  return { ...scope, part: null };
}
