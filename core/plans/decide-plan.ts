import { setImmediate } from 'node:timers/promises';
import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import { periodEndMs, periodStartMs } from '../domain/period.js';
import type { RunName } from '../domain/run.js';
import { readByIndex } from '../ledger/bulk.js';
import { type Transaction, pagesOf } from '../platform/database.js';
import { DAY_MS } from '../platform/duration.js';
import { lookBackStartMs } from '../reconciliation/search-stripe.js';
import { seriesSettings } from '../series/settings.js';
import { type Cause, SUSPECTED_DUPLICATES, causeOf } from './causes.js';
import type { Customer, PlanRules, PlanTerms } from './difference/customer.js';
import { decide } from './difference/decide.js';
import type { PlannedBill } from './difference/planned-bill.js';
import type { PlanRemarks } from './freeze.js';
import { OVERRIDES, type Override } from './guards.js';
import { lastPeriod } from './history.js';
import { missingPlan } from './missing-plan.js';
import { PLAN_INPUTS } from './plan-inputs.js';

const CUSTOMERS_PER_PAGE = 1_000;
const SUSPECTS_NAMED = 5;

interface Input extends Customer {
  alias: string | null;
  basis: string;
  /** Of the rows that an earlier decision left. */
  earlierKeys: string[] | null;
  earlierCauses: (Cause | null)[] | null;
}

interface DecidedPage {
  billsJson: string;
  termsJson: string;
  earlierKeys: string[];
  suspects: string[];
}

/**
 * Brings the plan's bills up to date with the ledger, and keeps the plan locked until the commit.
 * Gives a few of the customers who have come under suspicion of a duplicate since it last did.
 */
export async function decidePlan(transaction: Transaction, planId: string): Promise<string[]> {
  await readByIndex(transaction);
  const terms = await lockPlan(transaction, planId);
  const { series, period, lastPeriod: last, largeAmountFactor: factor } = terms;
  const times = [terms.duplicatesSinceMs, terms.earlierPeriodsByMs, lookBackStartMs(period)];
  const values = [planId, series, period, ...times.map((ms) => new Date(ms)), last, factor];

  const suspects = new Set<string>();
  let decided: DecidedPage | undefined;
  let pages = 0;
  for await (const page of pagesOf<Input>(transaction, PLAN_INPUTS, values, CUSTOMERS_PER_PAGE)) {
    // PostgreSQL stores one page while the next is being decided.
    const storing = decided && storePage(transaction, planId, decided);
    [decided] = await Promise.all([setImmediate().then(() => decidePage(page, terms)), storing]);
    for (const customer of decided.suspects)
      if (suspects.size < SUSPECTS_NAMED) suspects.add(customer);
    pages++;
  }
  if (decided) await storePage(transaction, planId, decided);
  if (pages > 1) {
    await transaction.query('ANALYZE billonce.plan_bills (plan_id, key, customer, action, effect)');
  }
  return [...suspects];
}

function decidePage(page: Input[], terms: PlanTerms): DecidedPage {
  const suspects: string[] = [];
  const bills: object[] = [];
  const newTerms: object[] = [];
  for (const input of page) {
    const { id: customer, label, alias, basis, earlierCauses } = input;
    for (const bill of decide(input, terms)) {
      const cause = causeOf(bill);
      const isSuspect =
        cause !== null && SUSPECTED_DUPLICATES.includes(cause) && bill.action !== null;
      if (isSuspect && earlierCauses?.includes(cause) === false) suspects.push(customer);
      const { key, details, status } = bill;
      const paymentMethod = status === 'pending' ? input.paymentMethod : null;
      const isNewCharge = bill.effect === 'new' && status === 'pending' && cause === null;
      if (isNewCharge) newTerms.push({ key, details, paymentMethod });
      bills.push({
        key,
        customer,
        label,
        alias: alias ?? undefined,
        isRejectedRow: bill.isRejectedRow,
        lines: bill.lines,
        amountMinor: bill.amountMinor,
        currency: bill.currency,
        details: isNewCharge ? undefined : details,
        paymentMethod: isNewCharge ? undefined : paymentMethod,
        status,
        reason: bill.reason ?? undefined,
        cause: cause ?? undefined,
        action: bill.action,
        version: bill.version,
        effect: bill.effect,
        before: bill.before,
        refund: bill.refund,
        basis,
        statusShown: bill.statusShown,
      } satisfies Record<keyof PlannedBill, unknown> & Record<string, unknown>);
    }
  }
  const earlierKeys = page.flatMap((input) => input.earlierKeys ?? []);
  return {
    billsJson: JSON.stringify(bills),
    termsJson: JSON.stringify(newTerms),
    earlierKeys,
    suspects,
  };
}

async function lockPlan(transaction: Transaction, planId: string): Promise<PlanTerms> {
  const { rows } = await transaction.query<
    RunName & { matchedBy: string; begunAtMs: number; remarks: PlanRemarks; rules: PlanRules }
  >(
    `SELECT series, period, matched_by AS "matchedBy", 
       -- Counted from the run's first approval, so that a suspicion does not lapse with time.
       billonce.unix_ms(least(created_at, (SELECT runs.created_at FROM billonce.runs
         WHERE (runs.series, runs.period) = (plans.series, plans.period)))) AS "begunAtMs",
       remarks, rules
     FROM billonce.plans WHERE id = $1 AND pruned_at IS NULL FOR NO KEY UPDATE`,
    [planId],
  );
  if (rows[0] === undefined) throw await missingPlan(transaction, planId);
  const { remarks, rules, ...plan } = rows[0];
  const lifts = (name: Override): boolean => remarks.overrides.includes(OVERRIDES[name].flag);
  const { largeAmountFactor } = await seriesSettings(transaction, plan.series);
  return {
    ...plan,
    ...rules,
    allowReusedReferences: lifts('allowReusedReferences'),
    allowLookAlikes: lifts('allowLookAlikes'),
    allowChangedMatches: lifts('allowChangedMatches'),
    largeAmountFactor: lifts('allowLargeAmounts') ? undefined : largeAmountFactor,
    lastPeriod: await lastPeriod(transaction, plan),
    earlierPeriodsByMs:
      plan.begunAtMs - (periodEndMs(plan.period) - periodStartMs(plan.period)) / 2,
    duplicatesSinceMs: plan.begunAtMs - DUPLICATE_WINDOW_DAYS * DAY_MS,
  };
}

async function storePage(
  transaction: Transaction,
  planId: string,
  { billsJson, termsJson, earlierKeys }: DecidedPage,
): Promise<void> {
  if (earlierKeys.length > 0) {
    await transaction.query(
      `WITH terms AS (DELETE FROM billonce.plan_terms WHERE plan_id = $1 AND key = ANY ($2))
       DELETE FROM billonce.plan_bills WHERE plan_id = $1 AND key = ANY ($2)`,
      [planId, earlierKeys],
    );
  }
  await transaction.query(
    `WITH terms AS (
       INSERT INTO billonce.plan_terms
       SELECT $1, * FROM jsonb_to_recordset($3) AS terms (key text, details jsonb, "paymentMethod" text)
     )
     INSERT INTO billonce.plan_bills (plan_id, key, customer, label, alias, set_aside, lines,
       amount_minor, currency, details, payment_method, status, reason, cause, action, version, effect,
       before, refund, basis, status_shown)
     SELECT $1, key, customer, label, alias, "isRejectedRow", lines, "amountMinor", currency, details,
       "paymentMethod", status, reason, cause, action, version, effect, before, refund, basis,
       coalesce("statusShown", status)
     FROM jsonb_to_recordset($2) AS bills (key text, customer text, label text, alias text,
       "isRejectedRow" boolean, lines integer[], "amountMinor" bigint, currency text, details jsonb,
       "paymentMethod" text, status text, reason jsonb, cause text, action text, version integer,
       effect text, before jsonb, refund jsonb, basis uuid, "statusShown" text)`,
    [planId, billsJson, termsJson],
  );
}
