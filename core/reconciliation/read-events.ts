import type { Context, WorkerContext } from '../context.js';
import type { EventMark } from '../domain/stripe-event.js';
import { findRun, listRuns } from '../ledger/runs.js';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../platform/duration.js';
import {
  type EventPage,
  EventsExpired,
  RETENTION_MS,
  eventsAfter,
  eventsIn,
  eventsWithin,
} from '../stripe/events.js';
import { confirmAccount } from './account.js';
import {
  type EventCursor,
  anyBillWaits,
  countRecentPayments,
  readEventCursor,
  saveEventCursor,
} from './event-cursor.js';
import { storeEvents } from './pending-events.js';
import { reconcile } from './reconcile.js';

/** On a quiet account the newest event would expire, and look like an outage. A time does not. */
const QUIET_MS = 7 * DAY_MS;
/** Covers the difference between clocks. */
const OVERLAP_MS = 2 * HOUR_MS;
/** An event can join the list a moment after a newer one, and so behind the cursor. */
const LOOK_BEHIND_MS = 10 * SECOND_MS;
/** A SEPA debit can be disputed for 13 months, which is the longest of any method. */
const REVERSIBLE_MS = 400 * DAY_MS;

/** Stripe allows 500 reads a month for each payment, but 10,000 at least. */
const FEW_PAYMENTS = 100;
const SLOWDOWN = 4;
const SLOWEST_MS = 20 * MINUTE_MS;

/**
 * Every five minutes would use most of a small account's reads, so it gets every fourth pass, except
 * while a customer may be about to save a card.
 */
export async function areEventsDue({ database, settings }: Context): Promise<boolean> {
  const cursor = await readEventCursor(database);
  if (cursor === undefined) return false;
  if ((await countRecentPayments(database)) >= FEW_PAYMENTS) return true;
  if (await anyBillWaits(database)) return true;
  const intervalMs = settings.BILLONCE_POLL_INTERVAL;
  const gapMs = Math.min(intervalMs * SLOWDOWN, SLOWEST_MS);
  // Passes start a little early or late, so the nearest one counts.
  return cursor.nowMs - cursor.caughtUpAtMs >= gapMs - intervalMs / 2;
}

/** Reads Stripe's new events, and stores each that disagrees with the ledger. */
export async function readEvents(context: WorkerContext): Promise<void> {
  const cursor = await readEventCursor(context.database);
  if (cursor === undefined) return;
  if (cursor.nowMs - readThroughMs(cursor) > RETENTION_MS) return startAfresh(context, cursor);
  try {
    await readOn(context, cursor);
  } catch (error) {
    if (!(error instanceof EventsExpired)) throw error;
    await startAfresh(context, cursor);
  }
}

/** No event from before this time is still to be read. */
function readThroughMs({ caughtUpAtMs, newest, unread }: EventCursor): number {
  const starts = unread.map(({ created }) => (created.gte ?? 0) * SECOND_MS);
  return Math.max(caughtUpAtMs, Math.min(newest?.createdAtMs ?? 0, ...starts));
}

async function readOn(
  { database, gateway, stopping }: WorkerContext,
  from: EventCursor,
): Promise<void> {
  let cursor = from;
  // Each page is stored before the cursor that passes it, so a pass may stop at any point.
  const store = async (page: EventPage, newest: EventMark | null): Promise<void> => {
    await storeEvents(database, page.events);
    cursor = { ...cursor, unread: page.unread, ...(newest && { newest, lookedBehind: false }) };
    await saveEventCursor(database, cursor);
    stopping.throwIfAborted();
  };
  for await (const page of eventsIn(gateway, from.unread)) await store(page, null);

  const { newest, caughtUpAtMs } = from;
  if (newest && !from.lookedBehind) {
    const { createdAtMs } = newest;
    for await (const page of eventsWithin(gateway, createdAtMs - LOOK_BEHIND_MS, createdAtMs)) {
      await storeEvents(database, page.events);
    }
  }

  cursor = { ...cursor, lookedBehind: true };
  const pages =
    newest && caughtUpAtMs - newest.createdAtMs < QUIET_MS
      ? eventsAfter(gateway, newest.id)
      : eventsWithin(gateway, caughtUpAtMs - OVERLAP_MS);
  for await (const page of pages) {
    // While older spans are unread, the cursor already stands at the newest event.
    await store(page, cursor.unread.length === 0 ? page.newest : null);
  }
  await saveEventCursor(database, { ...cursor, caughtUpAtMs: from.nowMs });
}

/** Events have been lost, so every run that they could have been about is compared with Stripe. */
async function startAfresh(context: WorkerContext, cursor: EventCursor): Promise<void> {
  const { database } = context;
  // Another account's key would not know the cursor's event either.
  await confirmAccount(database, await context.vault.info(), () => context.gateway);
  for (const run of await listRuns(database)) {
    if ((run.finishedAt?.getTime() ?? Infinity) < cursor.caughtUpAtMs - REVERSIBLE_MS) continue;
    context.stopping.throwIfAborted();
    await reconcile(context, run);
    if ((await findRun(database, run))?.finishedAt === null) await context.wake(run);
  }
  const afresh = { caughtUpAtMs: cursor.nowMs, newest: null, lookedBehind: true, unread: [] };
  await saveEventCursor(database, { ...cursor, ...afresh });
}
