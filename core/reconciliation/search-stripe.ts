import pMap from 'p-map';
import { LOOKS_AT_ONCE } from '../context.js';
import type { ListedPayment } from '../domain/listed-payment.js';
import { periodStartMs } from '../domain/period.js';
import type { Database } from '../platform/database.js';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../platform/duration.js';
import { RETENTION_MS } from '../stripe/events.js';
import { type Gateway, retryRead } from '../stripe/gateway.js';
import {
  type PaymentList,
  type Span,
  changedPayments,
  findPayment,
  listPayments,
} from '../stripe/listed-payments.js';
import type { OnRead } from '../stripe/read-progress.js';
import { awaitsFirstTries, searchState, widenSearchedSpan } from './searched-spans.js';
import {
  hasUnmatched,
  noteUnmatched,
  unmatchedAmong,
  unsettledUnmatched,
} from './unmatched-payments.js';

/** A create that was in flight during the last search may carry an earlier time than it saw. */
const OVERLAP_MS = 120 * SECOND_MS;

/** Well within the time for which `billonce.try_is_late` trusts a search. */
const SEARCH_AGAIN_MS = 4 * MINUTE_MS;

/** A span to list even if it has been searched before, and who is to see what is listed. */
interface Review extends Required<Span> {
  onPage: (payments: ListedPayment[]) => Promise<void>;
}

interface SearchOptions {
  review?: Review;
  onRead?: OnRead;
}

/**
 * How far back a period's search reaches. A period can be billed from the month before it, and an
 * export can go on listing an invoice for three months after it was paid.
 */
export function lookBackStartMs(period: string, nowMs = Date.now()): number {
  return Math.min(periodStartMs(period) - 35 * DAY_MS, nowMs - 95 * DAY_MS);
}

/**
 * Brings the unmatched payments up to date with all that Stripe has made since `sinceMs`. Only
 * the time that no earlier search covered is listed.
 */
export async function searchStripe(
  database: Database,
  gateway: Gateway,
  sinceMs: number,
  { review, onRead }: SearchOptions = {},
): Promise<void> {
  await refreshUnmatched(database, gateway);
  await searchList(database, gateway, 'payment_intents', sinceMs, { review, onRead });
  await searchList(database, gateway, 'charges', sinceMs, { onRead });
}

/** Keeps the search recent during a long run, so that its first tries need no reads of their own. */
export async function searchNewCharges(database: Database, gateway: Gateway): Promise<void> {
  const { span, searchedAtMs, nowMs } = await searchState(database, 'charges');
  if (span === null || nowMs - (searchedAtMs ?? 0) < SEARCH_AGAIN_MS) return;
  if (await awaitsFirstTries(database))
    await searchList(database, gateway, 'charges', span.sinceMs);
}

async function searchList(
  database: Database,
  gateway: Gateway,
  list: PaymentList,
  sinceMs: number,
  { review, onRead }: SearchOptions = {},
): Promise<void> {
  const { span: searched, nowMs } = await searchState(database, list);
  // Stripe's clock, not ours, says how far a search got.
  let untilMs = searched?.untilMs ?? sinceMs;
  const freshSinceMs = untilMs - OVERLAP_MS;
  const spans: Span[] = [{ sinceMs: freshSinceMs }];
  if (searched && sinceMs < searched.sinceMs) spans.push({ sinceMs, untilMs: searched.sinceMs });
  if (review && review.sinceMs < freshSinceMs) {
    spans.push({ sinceMs: review.sinceMs, untilMs: Math.min(review.untilMs, freshSinceMs) });
  }

  for (const span of spans) {
    for await (const { payments, newestMs } of listPayments(gateway, list, span)) {
      await Promise.all([noteUnmatched(database, payments), review?.onPage(payments)]);
      untilMs = Math.max(untilMs, newestMs);
      onRead?.(list === 'charges' ? 'charges' : 'PaymentIntents', payments.length);
    }
  }
  await widenSearchedSpan(database, list, { sinceMs, untilMs }, nowMs);
}

/** Reads again the unmatched payments that may since have failed, or been cancelled or refunded. */
async function refreshUnmatched(database: Database, gateway: Gateway): Promise<void> {
  const { span, searchedAtMs, nowMs } = await searchState(database, 'payment_intents');
  if (span === null || !(await hasUnmatched(database))) return;
  for await (const ids of changedPayments(gateway, span.untilMs - OVERLAP_MS)) {
    await readAgain(database, gateway, await unmatchedAmong(database, ids));
  }
  if (nowMs - (searchedAtMs ?? 0) <= RETENTION_MS) return;
  for await (const ids of unsettledUnmatched(database)) await readAgain(database, gateway, ids);
}

/** Gives unmatched payments as they stand now, and stores that. One that Stripe lacks is left out. */
export async function readAgain(
  database: Database,
  gateway: Gateway,
  ids: string[],
): Promise<ListedPayment[]> {
  const found = await pMap(ids, (id) => retryRead(() => findPayment(gateway, id)), {
    concurrency: LOOKS_AT_ONCE,
  });
  const payments = found.filter((payment) => payment !== undefined);
  await noteUnmatched(database, payments);
  return payments;
}
