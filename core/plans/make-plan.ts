import { randomBytes } from 'node:crypto';
import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import type { RunName } from '../domain/run.js';
import { inBulk } from '../ledger/bulk.js';
import type { Database, Queryable } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { searchStripe } from '../reconciliation/search-stripe.js';
import { counted } from '../sources/limits.js';
import { readRows } from '../sources/read-rows.js';
import type { ReadOptions, ReadSummary, Source } from '../sources/types.js';
import type { Gateway } from '../stripe/gateway.js';
import { matching } from './alias.js';
import { type DraftTotals, countInvoicesOnce, draftTotals } from './draft-rows.js';
import { type Draft, analyzeDrafts, requireWholeDraft, withDraft } from './drafts.js';
import { expectationProblems } from './expectations.js';
import { findCustomers } from './find-customers.js';
import { findMethods } from './find-methods.js';
import { freezePlan } from './freeze.js';
import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  holdRules,
  largeTotalProblems,
  refuseFuturePeriod,
} from './guards.js';
import { billedTotals, lastPeriod } from './history.js';
import { holdSuspectBills } from './holds.js';
import { type PlanSummary, describeIgnored, summarizePlan } from './plan-summary.js';
import { refuseBadRows } from './row-problems.js';
import { storeRows } from './store-rows.js';

export interface PlanContext {
  database: Database;
  gateway: Gateway;
  /** Charges a second. */
  rate: number;
}

export interface PlanRequest extends RunName {
  source: Source;
  options: ReadOptions;
  guards: GuardOptions;
  createdBy: string;
  onProgress?: (message: string) => void;
}

/** Reads, checks, matches and freezes a plan. Whatever refuses it does so before Stripe is asked. */
export async function makePlan(context: PlanContext, request: PlanRequest): Promise<PlanSummary> {
  const { database, gateway } = context;
  const { series, period, source, guards, createdBy, onProgress } = request;
  refuseFuturePeriod(period, guards);
  const planId = `plan_${randomBytes(6).toString('hex')}`;

  await withDraft(database, planId, async () => {
    onProgress?.('Reading the rows');
    const read = await storeRows(database, planId, readRows(source, request.options));
    const draft: Draft = { planId, series, period, ...matching(read.match) };
    const totals = await checkDraft(database, draft, read, guards);

    const notes = [...read.notes];
    if (totals.customers > 0) {
      onProgress?.(`Looking up ${counted(totals.customers, 'customer')} in Stripe`);
      const search = { ...context, draft, match: read.match };
      await findCustomers(search, totals.customers);
      await analyzeDrafts(database);
      notes.push(...(await findMethods(search, onProgress)));
    }
    if (!guards.allowLookAlikes) {
      onProgress?.(`Searching Stripe for payments of the last ${DUPLICATE_WINDOW_DAYS} days`);
      await searchStripe(database, gateway, Date.now() - DUPLICATE_WINDOW_DAYS * DAY_MS);
    }

    onProgress?.('Storing the plan');
    const overrides = OVERRIDE_NAMES.filter((name) => guards[name]).map(
      (name) => OVERRIDES[name].flag,
    );
    const remarks = { ignored: read.ignored, notes, overrides };
    const heading = { source: nameOf(source), digest: read.digest, createdBy, remarks };
    const currencies = totals.currencies.map(({ currency }) => currency);
    await inBulk(database, async (transaction) => {
      await requireWholeDraft(transaction, planId);
      await freezePlan(transaction, draft, heading, currencies);
      await holdSuspectBills(transaction, draft, holdRules(guards, currencies));
    });
  });
  return summarizePlan(context, planId);
}

async function checkDraft(
  database: Database,
  draft: Draft,
  read: ReadSummary,
  guards: GuardOptions,
): Promise<DraftTotals> {
  await analyzeDrafts(database);
  return inBulk(database, async (transaction) => {
    await requireWholeDraft(transaction, draft.planId);
    await refuseBadRows(transaction, draft, read, guards);
    if (read.amountBelongsToInvoice) await countInvoicesOnce(transaction, draft);
    const totals = await draftTotals(transaction, draft);
    if (totals.rows === 0 && !guards.allowEmpty) {
      const advice = `Check the source, or give ${OVERRIDES.allowEmpty.flag}.`;
      throw new Refusal(
        ['The source has no rows to bill.', ...describeIgnored(read.ignored), advice].join(' '),
      );
    }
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
  const totals = await billedTotals(database, { ...name, period });
  return largeTotalProblems(currencies, { period, totals }, await billedTotals(database, name));
}

/** A SQL source's URL is a secret, so only its query is kept. */
function nameOf(source: Source): string {
  switch (source.kind) {
    case 'file':
      return source.path;
    case 'sql':
      return source.query;
    case 'stdin':
      return 'standard input';
    case 'rows':
      return 'rows from an application';
  }
}
