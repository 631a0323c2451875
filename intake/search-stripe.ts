import { searchedSpan, noteStrays, widenSearchedSpan } from '../ledger/strays.js';
import type { Gateway } from '../payments/gateway.js';
import { listPayments } from '../payments/listed-payments.js';
import type { Database } from '../platform/database.js';
import { SECOND_MS } from '../platform/duration.js';

/** A create that was in flight during the last search may carry an earlier time than it saw. */
const OVERLAP_MS = 120 * SECOND_MS;

/**
 * Brings the ledger's strays up to date for everything that Stripe has made since `sinceMs`. Only
 * the time that no earlier search covered is listed.
 */
export async function searchStripe(
  database: Database,
  gateway: Gateway,
  sinceMs: number,
): Promise<void> {
  const searched = await searchedSpan(database);
  // Stripe's clock, not ours, says how far a search got.
  let untilMs = searched?.untilMs ?? sinceMs;
  const spans = [{ sinceMs: untilMs - OVERLAP_MS } as Parameters<typeof listPayments>[1]];
  if (searched && sinceMs < searched.sinceMs) spans.push({ sinceMs, untilMs: searched.sinceMs });

  for (const span of spans) {
    for await (const payments of listPayments(gateway, span)) {
      await noteStrays(database, payments);
      untilMs = Math.max(untilMs, payments[0]?.createdAtMs ?? 0);
    }
  }
  await widenSearchedSpan(database, { sinceMs, untilMs });
}
