import type { ListedPayment } from '../domain/listed-payment.js';
import type { Database } from '../platform/database.js';
import { SECOND_MS } from '../platform/duration.js';
import type { Gateway } from '../stripe/gateway.js';
import { type Span, listPayments } from '../stripe/listed-payments.js';
import { noteUnmatched, searchedSpan, widenSearchedSpan } from './unmatched-payments.js';

/** A create that was in flight during the last search may carry an earlier time than it saw. */
const OVERLAP_MS = 120 * SECOND_MS;

/** A span to list even if it has been searched before, and who is to see what is listed. */
interface Review extends Required<Span> {
  onPage: (payments: ListedPayment[]) => Promise<void>;
}

/**
 * Brings the unmatched payments up to date with all that Stripe has made since `sinceMs`. Only
 * the time that no earlier search covered is listed.
 */
export async function searchStripe(
  database: Database,
  gateway: Gateway,
  sinceMs: number,
  review?: Review,
): Promise<void> {
  const searched = await searchedSpan(database);
  // Stripe's clock, not ours, says how far a search got.
  let untilMs = searched?.untilMs ?? sinceMs;
  const freshSinceMs = untilMs - OVERLAP_MS;
  const spans: Span[] = [{ sinceMs: freshSinceMs }];
  if (searched && sinceMs < searched.sinceMs) spans.push({ sinceMs, untilMs: searched.sinceMs });
  if (review && review.sinceMs < freshSinceMs) {
    spans.push({ sinceMs: review.sinceMs, untilMs: Math.min(review.untilMs, freshSinceMs) });
  }

  for (const span of spans) {
    for await (const payments of listPayments(gateway, span)) {
      await Promise.all([noteUnmatched(database, payments), review?.onPage(payments)]);
      untilMs = Math.max(untilMs, payments[0]?.createdAtMs ?? 0);
    }
  }
  await widenSearchedSpan(database, { sinceMs, untilMs });
}
