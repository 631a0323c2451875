import pMap from 'p-map';
import { chooseMethod } from '../collection/choose-method.js';
import { forgetChangedMethods } from '../collection/method-checks.js';
import { type Context, LOOKS_AT_ONCE } from '../context.js';
import { runLabel } from '../domain/run.js';
import { type PendingEvent, dropEvents, pendingEvents } from './pending-events.js';
import type { Following } from './read-events.js';
import { refreshPayment, refreshReversals } from './refresh-bill.js';

const PAGE_SIZE = 500;

/**
 * Acts on the notices that are kept. One is dropped only after its run has been woken, so a crash
 * at any point repeats work and loses none.
 */
export async function processEvents(context: Following): Promise<void> {
  const failures: unknown[] = [];
  for (let afterId: number | undefined = 0; afterId !== undefined;) {
    context.stopping.throwIfAborted();
    const notices = await pendingEvents(context.database, afterId, PAGE_SIZE);
    const heeded = await pMap(
      byBill(notices),
      // A bill that cannot be read keeps its notices, and holds up no other.
      ([key, ofBill]) =>
        processForBill(context, key, ofBill).catch((error: unknown) => void failures.push(error)),
      { concurrency: LOOKS_AT_ONCE },
    );
    const done = heeded.flatMap((ofBill) => ofBill ?? []);
    // A finished run has nothing to collect, and would only compare itself with Stripe again.
    const open = done.filter(({ runIsOpen }) => runIsOpen);
    for (const run of new Map(open.map((run) => [runLabel(run), run])).values()) {
      await context.wake(run);
    }
    await dropEvents(context.database, done);
    // So many failures are an outage, and the rest would fail too.
    if (failures.length >= PAGE_SIZE) break;
    afterId = notices.at(-1)?.id;
  }
  if (failures.length > 0) throw failures[0];
}

/** However many notices a bill has, it is read once. Gives those that are dealt with. */
async function processForBill(
  books: Context,
  key: string,
  notices: PendingEvent[],
): Promise<PendingEvent[]> {
  const news = notices.filter(({ agrees }) => !agrees);
  const methodChanges = news.filter(({ kind }) => kind === 'new_method');
  await forgetChangedMethods(books.database, methodChanges);
  const kinds = news.filter(({ mustWait }) => !mustWait).map(({ kind }) => kind);
  if (kinds.some((kind) => kind !== 'new_method')) await refreshPayment(books, key);
  if (kinds.includes('refunded') || kinds.includes('reversed')) await refreshReversals(books, key);
  if (kinds.includes('new_method')) await tryNewMethodNow(books, key);
  return notices.filter(({ agrees, mustWait }) => agrees || !mustWait);
}

/** Makes a declined or waiting bill due, if it now has a method that has not failed it. */
async function tryNewMethodNow(books: Context, key: string): Promise<void> {
  for (;;) {
    const bill = await books.bills.read(key);
    if (bill?.status !== 'retrying' && bill?.status !== 'needs_customer') return;
    // Judged as if it had no retries left, so that the method last declined does not count.
    const choice = await chooseMethod(books, { ...bill, status: 'needs_customer' });
    if (choice.kind === 'no_method') return;
    const due = { ...bill, dueAtMs: bill.nowMs };
    if (await books.bills.save({ bill: due, version: bill.version })) return;
  }
}

function byBill(notices: PendingEvent[]): Map<string, PendingEvent[]> {
  const groups = new Map<string, PendingEvent[]>();
  for (const notice of notices) groups.set(notice.key, [...(groups.get(notice.key) ?? []), notice]);
  return groups;
}
