import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { ensureServices, ensureVaultToStop } from '../../embedded/services.js';
import { type ApprovalRequest, type Requested, fileRequest } from '../approvals/requests.js';
import {
  ACTOR_OPTIONS,
  type ActorOptions,
  CUSTOMERS,
  type CallOptions,
  type Customers,
  type Run,
  checkOptions,
  checkRequired,
} from '../call.js';
import type { Choice } from '../collection/chosen-bills.js';
import type { By } from '../collection/intervention-queries.js';
import { chooseBills } from '../collection/names.js';
import { type Connections, checkAccount, withConnections } from '../connections.js';
import { majorUnits } from '../domain/money.js';
import { FIRST_INVOICE_PART, WHOLE } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { required } from '../platform/settings.js';
import { runNameFrom } from '../runs/run-name.js';
import { hasLostRefundWorkflow } from '../runs/stall.js';
import { recordAct } from '../users/audit-events.js';
import { type Caller, withAuthority } from '../users/authority.js';
import { type PartialRefund, type RefundEffects, effectsOf, previewRefunds } from './preview.js';
import * as commit from './refund.js';
import * as reports from './report.js';
import type { RefundReport, RefundWaitOptions } from './report.js';
import * as requests from './requests.js';
import { earlierScopesOf } from './scopes.js';

export interface PreviewRefundOptions extends PartialRefund, CallOptions {}

export interface RefundPreview extends RunName, RefundEffects {
  customers: Customers;
  /** The number of a partial refund, or 0 for all that is left of what is named. */
  part: number;
  /** The Stripe account that would refund, and whether its money is real. */
  account: string;
  livemode: boolean;
}

const PART = z.int().min(1).lt(FIRST_INVOICE_PART);
const SOME_CUSTOMERS = z.array(z.string()).min(1);

export function previewRefund(
  { period, series }: Run,
  customers: Customers,
  options: PreviewRefundOptions = {},
): Promise<RefundPreview> {
  checkRequired({ customers }, { customers: CUSTOMERS });
  checkOptions(options, { amount: z.string(), part: PART, inAdditionTo: z.array(z.string()) });
  const name = runNameFrom(period, series);
  return withConnections(['database', 'vault'], options, (connections) =>
    previewOf(connections, name, customers, options),
  );
}

async function previewOf(
  connections: Connections,
  name: RunName,
  customers: Customers,
  partial: PartialRefund,
): Promise<RefundPreview> {
  required(connections.settings, 'BILLONCE_VAULT_TOKEN');
  const { account, livemode } = await checkAccount(connections);
  const request = { ...partial, ...name, customers: namesOf(customers) };
  const { choice, ...effects } = await previewRefunds(await connections.context(), request);
  const { run } = choice;
  return { series: run.series, period: run.period, customers, ...effects, account, livemode };
}

export function refund(
  preview: RefundPreview,
  options: ActorOptions & CallOptions = {},
): Promise<Requested> {
  // A preview may have been stored and edited. A partial one that lost its amount would refund all.
  checkRequired(
    preview,
    preview.part === WHOLE
      ? { customers: CUSTOMERS, amountMinor: z.undefined().optional() }
      : { customers: SOME_CUSTOMERS.max(1), part: PART, amountMinor: z.int().positive() },
  );
  checkOptions(options, ACTOR_OPTIONS);
  return withAuthority(
    'operator',
    ['database', 'temporal', 'vault'],
    options,
    async (connections, caller) => {
      if (caller.needsApprover) return { request: await askApprover(connections, preview, caller) };
      const choice = await chooseToRefund(connections, preview);
      const { series, period } = choice.run;
      await commit.startRefunds(connections, { ...preview, choice }, caller);
      const subject = namesOf(preview.customers).join(', ') || undefined;
      await recordAct(connections.database, caller, 'refund approved', { series, period, subject });
      // A worker also charges, so none is started until these bills have been stopped.
      await ensureServices(['worker'], options.environment);
      return {};
    },
  );
}

/** The approver is shown a preview made here, never the one that was passed in. */
async function askApprover(
  connections: Connections,
  given: RefundPreview,
  caller: Caller,
): Promise<ApprovalRequest> {
  checkRequired(given, {
    effects: z.array(z.object({ currency: z.string() })),
    inAdditionTo: z.array(z.string()),
  });
  const { customers, part, amountMinor, inAdditionTo, effects } = given;
  const currency = effects[0]?.currency;
  const amount = amountMinor && currency ? majorUnits({ amountMinor, currency }) : undefined;
  const name = runNameFrom(given.period, given.series);
  const preview = await previewOf(connections, name, customers, { amount, part, inAdditionTo });
  requireSameEffects(preview.effects, effects);
  return inTransaction(connections.database, (transaction) =>
    fileRequest(transaction, { kind: 'refund', preview }, caller),
  );
}

/** Carries out a request that has been approved. */
export async function refundAsRequested(
  connections: Connections,
  preview: RefundPreview,
  by: By,
): Promise<() => Promise<void>> {
  const choice = await chooseToRefund(connections, preview);
  const scopes = await commit.approvedScopes(connections.database, { ...preview, choice });
  requireSameEffects(await effectsOf(connections.database, scopes), preview.effects);
  await commit.commitRefunds(connections, { ...preview, choice }, by);
  return () => commit.wakeForRefunds(connections, choice);
}

async function chooseToRefund(connections: Connections, preview: RefundPreview): Promise<Choice> {
  required(connections.settings, 'BILLONCE_VAULT_TOKEN');
  await checkAccount(connections);
  return choose(connections, preview, preview.customers);
}

function requireSameEffects(now: RefundEffects['effects'], shown: RefundEffects['effects']): void {
  if (isDeepStrictEqual(new Set(now), new Set(shown))) return;
  throw new Refusal(
    'These bills have changed since the preview. Try again, and first pause the run if it is charging.',
    [],
    'stale_preview',
  );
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
    const choice = await choose(connections, preview, preview.customers);
    const scopes = await commit.approvedScopes(connections.database, {
      choice,
      part: preview.part,
    });
    await reports.waitForRefunds(connections, scopes, options);
    return reports.reportRefunds(connections.database, choice.run, scopes);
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
    const choice = await choose(connections, name, customers);
    const scopes = await earlierScopesOf(connections.database, choice);
    const report = await reports.reportRefunds(connections.database, name, scopes);
    const workflowLost = await hasLostRefundWorkflow(connections, choice.run);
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
  return withAuthority('stop', ['database'], options, async (connections, caller) => {
    const choice = await choose(connections, name, 'all');
    const scopes = await earlierScopesOf(connections.database, choice);
    const stopped = await commit.stopRefunds(connections, choice.run, caller);
    return { ...(await reports.reportRefunds(connections.database, name, scopes)), stopped };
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
  return withAuthority('operator', ['database'], options, async (connections, caller) => {
    const choice = await choose(connections, name, customers);
    const scopes = await earlierScopesOf(connections.database, choice);
    let dropped = 0;
    for (const scope of scopes) {
      dropped += await requests.dropHeldRefunds(connections.database, scope, caller);
    }
    const facts = { ...name, subject: customers.join(', ') };
    if (dropped > 0) await recordAct(connections.database, caller, 'held refunds dropped', facts);
    return { ...(await reports.reportRefunds(connections.database, name, scopes)), dropped };
  });
}

function namesOf(customers: Customers): string[] {
  return customers === 'all' ? [] : customers;
}

function choose(
  { database }: Connections,
  { period, series }: Run,
  customers: Customers,
): Promise<Choice> {
  const name = runNameFrom(period, series);
  return chooseBills(database, name, namesOf(customers), { rejectedRows: false });
}
