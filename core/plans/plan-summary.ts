import type { Status, Totals } from '../domain/statuses.js';
import { inBulk, readByIndex } from '../ledger/bulk.js';
import { findRun } from '../ledger/runs.js';
import type { Database, Transaction } from '../platform/database.js';
import { outrankedRefunds } from '../refunds/outranked.js';
import type { Effect } from './difference/planned-bill.js';
import { lastPeriod } from './history.js';
import { missingPlan } from './missing-plan.js';
import { type CurrencyMovement, movementSince } from './movement.js';
import {
  type Correction,
  type EffectTotal,
  type ExpiredCards,
  type Plan,
  type StuckBills,
  billsByCause,
  effectTotals,
  expiredCards,
  findPlan,
  largestCorrections,
  otherRunTotals,
  rebilledTotals,
  refundTotals,
  unlistedTotals,
} from './review.js';
import { type RunTimes, estimateRunTimes } from './run-time.js';
import { changesAnything } from './source-guards.js';
import { storeSummary } from './stored-summary.js';
import { type Sum, sumOf } from './sum.js';

const EXAMPLES_PER_CAUSE = 100;
const LARGEST_SHOWN = 5;
const TO_CHARGE: readonly Status[] = ['pending', 'retrying', 'unknown'];
const COLLECTED: readonly Status[] = [...TO_CHARGE, 'needs_customer'];

/** A plan as it was last decided. Its counts and totals are of this run's bills after approval. */
export interface PlanSummary extends Plan, Totals {
  /** What the run would try without waiting for an operator or a new payment method. */
  toCharge: Sum;
  /** The plan's bills by currency, status after approval, and what approval does to them. */
  breakdown: EffectTotal[];
  effects: Partial<Record<Effect, number>>;
  corrections: Correction[];
  cannotCharge: StuckBills[];
  /** They are tried all the same, since banks often accept them. */
  expiredCards: ExpiredCards;
  /** What is stopped, carried, refunded or left as it is, and needs nobody. */
  notCharged: StuckBills[];
  /** What an adjustment gives back. */
  toRefund: Sum;
  /** Unpaid bills of earlier plans that this one does not list. They stand. */
  unlisted: Sum;
  /** The same for its customers' bills in other runs. */
  inOtherRuns: Sum;
  /** New bills for invoices that were paid and then refunded. */
  rebilled: Sum;
  /** All that the run may charge once this is approved, with earlier bills and those that wait. */
  inAll: Sum;
  /** Refunds that wait for a payment in flight. Approval drops them, and those payments stay. */
  droppedRefunds: Sum;
  /** Approval would add, correct, stop or refund something. */
  changesBills: boolean;
  /** The period's run is paused, and stays so until `resume`. */
  paused: boolean;
  sinceLastPeriod: { period: string; currencies: CurrencyMovement[] } | null;
  /** For a first try at every bill, if the approval leaves the run batched or not as it is. */
  expectedDurationMs: number;
  runTimes: RunTimes;
}

/** The money that an approver is asked about. */
export type Stakes = Pick<PlanSummary, 'breakdown' | 'inAll' | 'toRefund' | 'droppedRefunds'>;

/** It also stores the summary, for the console. */
export function summarizePlan(
  { database, rate }: { database: Database; rate: number },
  planId: string,
): Promise<PlanSummary> {
  return inBulk(database, async (bulk) => {
    await readByIndex(bulk);
    const plan = await findPlan(bulk, planId);
    if (plan === undefined) throw await missingPlan(bulk, planId);
    const stakes = await stakesOf(bulk, plan);
    const own = stakes.breakdown.filter(isOwn);
    const { counts, totals } = addUp(own);
    const { effects } = addUp(stakes.breakdown);
    const toCharge = sumOf(own.filter(({ status }) => TO_CHARGE.includes(status)));
    const isAnyChanged = (effects.corrected ?? effects.reopened) !== undefined;
    const byCause = await billsByCause(bulk, planId, EXAMPLES_PER_CAUSE);
    const listed = (isWaiting: boolean): StuckBills[] =>
      byCause.flatMap(({ waiting, ...bills }) => (waiting === isWaiting ? bills : []));
    const period = await lastPeriod(bulk, plan);
    const run = await findRun(bulk, plan);
    const isBatched = run?.batched ?? false;
    const runTimes = await estimateRunTimes(bulk, {
      bills: toCharge.bills,
      stripeRate: rate,
      isBatched,
    });
    const summary: PlanSummary = {
      ...plan,
      counts,
      totals,
      toCharge,
      ...stakes,
      effects,
      corrections: isAnyChanged ? await largestCorrections(bulk, planId, LARGEST_SHOWN) : [],
      cannotCharge: listed(true),
      expiredCards: await expiredCards(bulk, planId, EXAMPLES_PER_CAUSE),
      notCharged: listed(false),
      inOtherRuns: sumOf(await otherRunTotals(bulk, plan)),
      rebilled: sumOf(await rebilledTotals(bulk, plan)),
      changesBills: await changesAnything(bulk, planId),
      paused: run?.state === 'paused',
      sinceLastPeriod:
        period === undefined
          ? null
          : { period, currencies: await movementSince(bulk, plan, period, LARGEST_SHOWN) },
      expectedDurationMs: (isBatched ? runTimes.batched : runTimes.unbatched).durationMs,
      runTimes,
    };
    await storeSummary(bulk, summary);
    return summary;
  });
}

export async function stakesOf(bulk: Transaction, plan: Plan): Promise<Stakes & { unlisted: Sum }> {
  const breakdown = await effectTotals(bulk, plan.id);
  const planned = breakdown.filter((part) => isOwn(part) && COLLECTED.includes(part.status));
  const unlisted = await unlistedTotals(bulk, plan);
  const refunds = await outrankedRefunds(bulk, plan.id);
  return {
    breakdown,
    toRefund: sumOf(await refundTotals(bulk, plan.id)),
    unlisted: sumOf(unlisted),
    inAll: sumOf([...planned, ...unlisted]),
    droppedRefunds: sumOf(refunds.map(({ count, ...money }) => ({ ...money, bills: count }))),
  };
}

function isOwn({ effect }: EffectTotal): boolean {
  return effect !== 'elsewhere' && effect !== 'left';
}

function addUp(breakdown: EffectTotal[]): Pick<PlanSummary, 'counts' | 'totals' | 'effects'> {
  const sums: ReturnType<typeof addUp> = { counts: {}, totals: {}, effects: {} };
  for (const { currency, status, effect, bills, amountMinor } of breakdown) {
    const totals = (sums.totals[currency] ??= {});
    totals[status] = (totals[status] ?? 0) + amountMinor;
    sums.counts[status] = (sums.counts[status] ?? 0) + bills;
    sums.effects[effect] = (sums.effects[effect] ?? 0) + bills;
  }
  return sums;
}
