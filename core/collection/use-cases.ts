import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ensureVaultToStop } from '../../embedded/services.js';
import { type Requested, fileRequest } from '../approvals/requests.js';
import {
  type ActorOptions,
  CUSTOMERS,
  type CallOptions,
  type Customers,
  REASON,
  type Run,
  checkOptions,
  checkRequired,
} from '../call.js';
import { type Connections, EVERY_SERVICE, checkAccount, withConnections } from '../connections.js';
import { SKIP_TARGETS, type SkipTarget } from '../domain/option-values.js';
import { type RunName, runLabel } from '../domain/run.js';
import { STATUSES, type Totals } from '../domain/statuses.js';
import { totalsOf } from '../ledger/totals.js';
import { formatCount } from '../platform/counts.js';
import { type Queryable, inTransaction } from '../platform/database.js';
import { SECOND_MS } from '../platform/duration.js';
import { messageOf } from '../platform/errors.js';
import { runArguments, runNameFrom } from '../runs/run-name.js';
import { type RunStatus, requireRun, stateOfRun } from '../runs/run-status.js';
import { type Stall, findStall } from '../runs/stall.js';
import { wakeRun } from '../runs/workflow.js';
import { type Caller, withAuthority } from '../users/authority.js';
import { vaultOf } from '../vault.js';
import {
  type Choice,
  type ChosenBill,
  type DetailedBill,
  anyAwaitsAttempt,
  billsOfCustomers,
  customersOf,
  invoicesOf,
  namedBills,
  namedIn,
  withoutTerms,
} from './chosen-bills.js';
import {
  type By,
  type HeldBill,
  type HeldSum,
  releasableBills,
  releasableSums,
} from './intervention-queries.js';
import * as commit from './interventions.js';
import { chooseBills } from './names.js';
import { RELEASE_REMARKS, RETRY_REMARKS, type Remarks, skipRemarks } from './remarks.js';
import { billsToSkip, withdrawSkipped } from './skip.js';

export interface InterventionOptions extends ActorOptions, CallOptions {
  /** How long to wait for the outcome: by default, 30 seconds. The run goes on after it. */
  waitMs?: number;
}

export interface SkipOptions extends InterventionOptions {
  reason: string;
  /** Needed for a name that covers several unpaid bills, or a bill and a rejected row. */
  only?: SkipTarget;
}

export interface ReleasePreview extends RunName {
  customers: Customers;
  /** What would be charged, by currency. */
  sums: HeldSum[];
  /** The first 100 of those bills, each with why it is held. */
  bills: HeldBill[];
  /** Invoices that were not named, and would be charged since they share a bill with one that was. */
  unnamed: string[];
  /** The Stripe account, and whether its money is real. Left out if nothing would be charged. */
  account?: string;
  livemode?: boolean;
}

/** The result of `retry`, `skip` or `release`. The counts and totals are of the whole run. */
export interface Intervention extends RunName, Totals, Requested {
  state: RunStatus['state'];
  /** How many bills it changed. */
  changed: number;
  personNeeded: boolean;
  /** The named bills afterwards. For a skip, also those of runs that had taken their invoices over. */
  bills: (ChosenBill & { remark: string | null; personNeeded: boolean })[];
  notes: string[];
  /** The change is committed. This says what has yet to follow from it, and why. */
  unfinished: {
    /** The vault's grant still lists the skipped bills. Repeat the skip. */
    vaultError?: string;
    /** The workflow was not signalled. It finds the change by itself. */
    signalError?: string;
    stall?: Stall;
    timedOut?: true;
  };
}

interface Action {
  /** Such an action starts every service, and has no effect while the run is stopped. */
  charges: boolean;
  remarks: Remarks;
  /** The bills that it bears on. By default, the named ones. */
  bills?: (database: Queryable, choice: Choice) => Promise<DetailedBill[]>;
  commit: (
    connections: Connections,
    choice: Choice,
    caller: Caller,
  ) => Promise<{ changed: number; vaultError?: string } & Requested>;
}

const DEFAULT_WAIT_MS = 30 * SECOND_MS;
const POLL_MS = 250;
const HELD_BILLS_SHOWN = 100;
const OPTIONS = {
  actor: z.string(),
  reason: REASON,
  waitMs: z.number().min(0),
};

export function retry(
  run: Run,
  customers: Customers,
  options: InterventionOptions = {},
): Promise<Intervention> {
  checkRequired({ customers }, { customers: CUSTOMERS });
  checkOptions(options, OPTIONS);
  return intervene(run, customers, options, {
    charges: true,
    remarks: RETRY_REMARKS,
    commit: async (connections, choice, caller) => ({
      changed: await commit.retry(connections, choice, caller),
    }),
  });
}

export function skip(run: Run, customers: string[], options: SkipOptions): Promise<Intervention> {
  checkRequired(
    { ...options, customers },
    { customers: z.array(z.string()).min(1), reason: z.string() },
  );
  checkOptions(options, { ...OPTIONS, only: z.enum(SKIP_TARGETS) });
  const { reason, only, environment } = options;
  return intervene(run, customers, options, {
    charges: false,
    remarks: skipRemarks(only),
    bills: billsToSkip,
    commit: async (connections, choice, caller) => {
      const changed = await commit.skip(connections, choice, { ...caller, reason }, only);
      try {
        const vault = vaultOf(await ensureVaultToStop(environment));
        await withdrawSkipped({ database: connections.database, vault }, choice);
        return { changed };
      } catch (error) {
        return { changed, vaultError: messageOf(error) };
      }
    },
  });
}

export function previewRelease(
  { period, series }: Run,
  customers: Customers,
  options: CallOptions & { startServices?: boolean } = {},
): Promise<ReleasePreview> {
  checkRequired({ customers }, { customers: CUSTOMERS });
  checkOptions(options, { startServices: z.boolean() });
  const name = runNameFrom(period, series);
  const needs = options.startServices ? EVERY_SERVICE : (['database', 'vault'] as const);
  return withConnections(needs, options, async (connections) =>
    previewOf(connections, await choose(connections, name, customers), customers),
  );
}

async function previewOf(
  connections: Connections,
  choice: Choice,
  customers: Customers,
): Promise<ReleasePreview> {
  const preview = {
    series: choice.run.series,
    period: choice.run.period,
    customers,
    sums: await releasableSums(connections.database, choice),
    bills: await releasableBills(connections.database, choice, HELD_BILLS_SHOWN),
    unnamed: await unnamedInvoices(connections.database, choice),
  };
  if (preview.sums.length === 0) return preview;
  const { account, livemode } = await checkAccount(connections);
  return { ...preview, account, livemode };
}

export function release(
  preview: ReleasePreview,
  options: InterventionOptions = {},
): Promise<Intervention> {
  checkRequired(preview, { customers: CUSTOMERS, sums: z.array(z.unknown()) });
  checkOptions(options, OPTIONS);
  return intervene(preview, preview.customers, options, {
    charges: true,
    remarks: RELEASE_REMARKS,
    commit: async (connections, choice, caller) => {
      if (preview.sums.length === 0) return { changed: 0 };
      await checkAccount(connections);
      if (!caller.needsApprover)
        return { changed: await commit.release(connections, choice, caller, preview) };

      // The approver is shown the ledger's own figures, never those of a preview that was passed in.
      const shown = await previewOf(connections, choice, preview.customers);
      const request = await inTransaction(connections.database, async (transaction) => {
        await commit.requireAsShown(transaction, choice, preview);
        return fileRequest(transaction, { kind: 'release', preview: shown }, caller);
      });
      return { changed: 0, request };
    },
  });
}

/** Carries out a request that has been approved. */
export async function releaseAsRequested(
  connections: Connections,
  preview: ReleasePreview,
  by: By,
): Promise<void> {
  await checkAccount(connections);
  const temporal = await connections.temporal();
  const choice = await choose(connections, preview, preview.customers);
  await commit.release(connections, choice, by, preview);
  // The release is committed, and the workflow finds it without the signal.
  await wakeRun(temporal, connections.settings, choice.run).catch(() => undefined);
}

async function unnamedInvoices(database: Queryable, choice: Choice): Promise<string[]> {
  const isNamed = namedIn(choice.targets);
  return (await namedBills(database, choice))
    .filter(({ status, setAside, becoming }) => status === 'held' && !setAside && !becoming)
    .flatMap((bill) =>
      invoicesOf(bill, bill)
        .filter((invoice) => invoice.amountMinor >= 0 && !isNamed(bill.customer, invoice))
        .map(({ reference }) => reference ?? 'a row with no reference'),
    );
}

function choose({ database }: Connections, name: RunName, customers: Customers): Promise<Choice> {
  return chooseBills(database, name, customers === 'all' ? [] : customers);
}

function intervene(
  { period, series }: Run,
  customers: Customers,
  options: InterventionOptions,
  action: Action,
): Promise<Intervention> {
  const name = runNameFrom(period, series);
  const { onBill, byStatus } = action.remarks;
  // A skip must not start a worker, which would charge the other bills.
  const needs = action.charges ? EVERY_SERVICE : (['database'] as const);
  return withAuthority('operator', needs, options, async (connections, caller) => {
    const { database } = connections;
    const choice = await choose(connections, name, customers);
    const before = await (action.bills ?? namedBills)(database, choice);
    const { changed, request, ...failures } = await action.commit(connections, choice, caller);
    const delays = request
      ? {}
      : await awaitOutcome(connections, choice, before, changed > 0, options);

    const run = await requireRun(database, name);
    const totals = await totalsOf(database, run);
    const bills = (await billsAfter(database, choice, before)).map((bill) => {
      const rows = before.filter(({ customer }) => customer === bill.customer);
      const { text = null, personNeeded = false } = onBill(bill, rows) ?? {};
      return { ...bill, remark: text, personNeeded };
    });
    const isBlocked = action.charges && run.state !== 'active';
    const notes = STATUSES.flatMap((status) => {
      const [count, remark] = [totals.counts[status], byStatus[status]];
      const applies = customers === 'all' && count && remark;
      return applies ? [`${formatCount(count)} ${status}: ${remark.text}.`] : [];
    });
    return {
      ...name,
      state: stateOfRun(run),
      changed,
      personNeeded: isBlocked || request !== undefined || bills.some((bill) => bill.personNeeded),
      bills,
      notes: isBlocked ? [...notes, describeStop(run)] : notes,
      ...totals,
      unfinished: { ...failures, ...delays },
      ...(request && { request }),
    };
  });
}

/** A bill that a skip has corrected no longer has the named invoice, and is still listed. */
async function billsAfter(
  database: Queryable,
  choice: Choice,
  before: ChosenBill[],
): Promise<ChosenBill[]> {
  const keys = new Set([...before, ...(await namedBills(database, choice))].map(({ key }) => key));
  return (await billsOfCustomers(database, customersOf(choice.targets)))
    .filter(({ key }) => keys.has(key))
    .map(withoutTerms);
}

async function awaitOutcome(
  connections: Connections,
  choice: Choice,
  bills: ChosenBill[],
  changed: boolean,
  { waitMs = DEFAULT_WAIT_MS }: InterventionOptions,
): Promise<Intervention['unfinished']> {
  const { database, settings } = connections;
  const keys = choice.targets.length === 0 ? null : bills.map(({ key }) => key);
  const names = new Map([choice.run, ...bills].map((name) => [runLabel(name), name]));
  const woken: Choice['run'][] = [];
  for (const name of names.values()) {
    const run = await requireRun(database, name);
    if (run.finishedAt !== null) continue;
    // An earlier call may have died after its commit, so bills that are due still wake the run.
    if (!changed && !(await anyAwaitsAttempt(database, run, keys))) continue;
    try {
      await wakeRun(await connections.temporal(), settings, run);
    } catch (error) {
      return { signalError: messageOf(error) };
    }
    woken.push(run);
  }
  const giveUpAtMs = Date.now() + waitMs;
  for (const run of woken) {
    while (await anyAwaitsAttempt(database, run, keys)) {
      const stall = await findStall(connections, run);
      if (stall) return { stall };
      if (Date.now() >= giveUpAtMs) return { timedOut: true };
      await sleep(POLL_MS);
    }
  }
  return {};
}

function describeStop(run: Choice['run']): string {
  const resumable = (run.state === 'paused' || run.state === 'halted') && !run.needsApproval;
  const remedy = resumable
    ? `billonce resume ${runArguments(run)}`
    : `billonce run FILE --period ${runArguments(run)}`;
  return `The run is ${run.state} (${run.reason ?? ''}), and charges nothing until: ${remedy}`;
}
