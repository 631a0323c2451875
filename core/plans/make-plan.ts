import { randomBytes } from 'node:crypto';
import type { RunName } from '../domain/run.js';
import { inBulk } from '../ledger/bulk.js';
import { plural } from '../platform/counts.js';
import type { Database, Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { lookBackStartMs, searchStripe } from '../reconciliation/search-stripe.js';
import { describeIgnored } from '../reports/wording.js';
import { refuseOtherLength, seriesSettings } from '../series/settings.js';
import { readRows } from '../sources/read-rows.js';
import type { ReadOptions, Reading, Source } from '../sources/types.js';
import type { Gateway } from '../stripe/gateway.js';
import { type OnProgress, type OnRead, countReads } from '../stripe/read-progress.js';
import { matching } from './alias.js';
import { decidePlan } from './decide-plan.js';
import type { PlanRules } from './difference/customer.js';
import { keepContacts } from './draft-customers.js';
import { type DraftTotals, countInvoicesOnce, draftTotals } from './draft-rows.js';
import { type Draft, analyzeDrafts, requireWholeDraft, withDraft } from './drafts.js';
import { expectationProblems } from './expectations.js';
import { type Search, findCustomers } from './find-customers.js';
import { findMethods } from './find-methods.js';
import { type Maker, type PlanRemarks, freezePlan } from './freeze.js';
import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  largeTotalProblems,
  refuseFuturePeriod,
} from './guards.js';
import { billedTotals, lastPeriod } from './history.js';
import { type PlanSummary, summarizePlan } from './plan-summary.js';
import { refuseBadRows } from './row-problems.js';
import { changesAnything, namingNotes, refuseMostlyDuplicates } from './source-guards.js';
import { type StoredRows, storeRows } from './store-rows.js';
import { describeCreditBalances, findStripeDebts } from './stripe-billing.js';

export interface PlanContext {
  database: Database;
  gateway: Gateway;
  /** Charges a second. */
  rate: number;
}

interface Request extends RunName, PlanRules, Maker {
  guards: GuardOptions;
  told?: PlanRemarks['told'];
  onProgress?: OnProgress;
}

export interface PlanRequest extends Omit<Request, 'reopen' | 'told'> {
  source: Source;
  options: ReadOptions;
}

export async function makePlan(context: PlanContext, request: PlanRequest): Promise<PlanSummary> {
  const { source, options } = request;
  refuseFuturePeriod(request.period, request.guards);
  const layout = typeof options.layout === 'object' ? options.layout : {};
  const told = {
    currency: options.currency ?? layout.currency,
    unit: options.amountUnit ?? layout.unit,
  };
  return planRows(context, { ...request, told }, nameOf(source), readRows(source, options));
}

/** Checks, matches, freezes and decides a plan. A source that is bad in itself costs no Stripe call. */
export async function planRows(
  context: PlanContext,
  request: Request,
  source: string,
  reading: Reading,
): Promise<PlanSummary> {
  const { database } = context;
  const { series, period, guards, createdBy, makers, onProgress, adjust, reopen, dueBy } = request;
  await refuseOtherLength(database, request);
  const planId = `plan_${randomBytes(6).toString('hex')}`;
  const rules = { adjust, reopen, dueBy };

  await withDraft(database, planId, async () => {
    onProgress?.('Reading the rows');
    const read = await storeRows(database, { planId, series, period }, reading, rules);
    const draft: Draft = { planId, series, period, ...matching(read.match) };
    refuseUnfitSource(read, rules);
    const totals = await checkDraft(database, draft, read, request);
    const notes = [
      ...read.notes,
      ...(await namingNotes(database, draft)),
      ...describeNotYetDue(read, rules),
      ...(await askStripe({ ...context, draft, match: read.match }, totals, read, onProgress)),
    ];

    onProgress?.('Comparing the rows with the ledger');
    const overrides = OVERRIDE_NAMES.filter((name) => guards[name]).map(
      (name) => OVERRIDES[name].flag,
    );
    const remarks = { ignored: read.ignored, notes, overrides, told: request.told };
    // On a connection of its own, so that PostgreSQL does both at once.
    const contacts = inBulk(database, (bulk) => keepContacts(bulk, draft));
    const contactsSettled = contacts.catch(() => undefined);
    await inBulk(database, async (transaction) => {
      await requireWholeDraft(transaction, planId);
      await freezePlan(transaction, draft, {
        source,
        digest: read.digest,
        createdBy,
        makers,
        remarks,
        rules,
      });
      await decidePlan(transaction, planId);
      if (!reopen) await refuseMostlyDuplicates(transaction, draft);
      // A source that is all settled is still worth running if it stops a bill.
      if (totals.rows === 0 && !(await changesAnything(transaction, planId)))
        refuseEmpty(read, guards);
      await contacts;
    }).finally(() => contactsSettled);
  });
  return summarizePlan(context, planId);
}

/** Gives notes for the plan. */
async function askStripe(
  asked: Omit<Search, 'onRead'>,
  { customers }: DraftTotals,
  { settledRows }: StoredRows,
  onProgress: Request['onProgress'],
): Promise<string[]> {
  const { database, gateway, draft, match } = asked;
  // An id needs no look-up to stop a bill.
  if (customers === 0 && (settledRows === 0 || match.by === 'id')) return [];
  onProgress?.(
    `Looking up ${customers > 0 ? plural(customers, 'customer') : 'the customers'} in Stripe`,
  );
  onProgress?.('Searching Stripe for other payments, invoices and subscriptions');
  const failure = new AbortController();
  const count = countReads(onProgress);
  const onRead: OnRead = (...read) => {
    failure.signal.throwIfAborted();
    count(...read);
  };
  const search = { ...asked, onRead };
  const lookUpCustomers = async (): Promise<string[]> => {
    await findCustomers(search, customers);
    await analyzeDrafts(database);
    return findMethods(search, onProgress);
  };
  // One failure ends the others at their next page, so that none writes to a draft that is gone.
  const notes = await Promise.all(
    [
      lookUpCustomers(),
      findStripeDebts(search),
      searchStripe(database, gateway, lookBackStartMs(draft.period), { onRead }),
    ].map((reading) => reading.catch((error: unknown) => failure.abort(error))),
  );
  failure.signal.throwIfAborted();
  return [...notes.flatMap((own) => own ?? []), ...(await describeCreditBalances(search))];
}

function refuseUnfitSource(read: StoredRows, { adjust, dueBy }: PlanRules): void {
  if (adjust && read.amountIsBalance) {
    throw new Refusal(
      "--adjust needs each invoice's total, and this source gives what is still due, which would " +
        'refund what was paid. Choose the column of totals with --amount-column.',
    );
  }
  if (dueBy !== undefined && read.dueDateProblem) {
    throw new Refusal(`--due-by cannot be applied. ${read.dueDateProblem}`);
  }
}

function describeNotYetDue({ notYetDueRows }: StoredRows, { dueBy }: PlanRules): string[] {
  if (dueBy !== undefined || notYetDueRows === 0) return [];
  return [
    `Not yet due, and included: ${plural(notYetDueRows, 'row')}. --due-by leaves them for later.`,
  ];
}

function refuseEmpty(read: StoredRows, guards: GuardOptions): void {
  if (guards.allowEmpty) return;
  const advice = `Check the source, or give ${OVERRIDES.allowEmpty.flag}.`;
  throw new Refusal(
    ['The source has no rows to bill.', ...describeIgnored(read.ignored), advice].join(' '),
  );
}

async function checkDraft(
  database: Database,
  draft: Draft,
  read: StoredRows,
  { guards }: Request,
): Promise<DraftTotals> {
  await analyzeDrafts(database);
  return inBulk(database, async (transaction) => {
    await requireWholeDraft(transaction, draft.planId);
    await refuseBadRows(transaction, draft, read, guards);
    if (read.amountBelongsToInvoice) await countInvoicesOnce(transaction, draft);
    const totals = await draftTotals(transaction, draft);
    if (totals.rows + read.settledRows === 0) refuseEmpty(read, guards);
    const problems = [
      ...expectationProblems(totals, guards),
      ...(guards.allowLargeTotal ? [] : await compareWithLastPeriod(transaction, draft, totals)),
    ];
    if (problems.length > 0)
      throw new Refusal('The totals look wrong. Nothing was charged.', problems);
    return totals;
  });
}

async function compareWithLastPeriod(
  database: Queryable,
  name: RunName,
  { currencies }: DraftTotals,
): Promise<string[]> {
  const period = await lastPeriod(database, name);
  if (period === undefined) return [];
  const last = { period, totals: await billedTotals(database, { ...name, period }) };
  const { largeTotalFactor } = await seriesSettings(database, name.series);
  return largeTotalProblems(currencies, last, await billedTotals(database, name), largeTotalFactor);
}

/** A SQL source's URL is a secret, so only its query is kept. */
function nameOf(source: Source): string {
  switch (source.kind) {
    case 'file':
      return source.name ?? source.path;
    case 'sql':
      return source.query;
    case 'stdin':
      return 'standard input';
    case 'rows':
      return 'rows from an application';
  }
}
