import pMap from 'p-map';
import { chooseMethod } from '../collection/choose-method.js';
import { forgetChangedMethods } from '../collection/method-checks.js';
import { type Context, LOOKS_AT_ONCE, type WorkerContext } from '../context.js';
import { runLabel } from '../domain/run.js';
import { type PendingEvent, dropEvents, pendingEvents } from './pending-events.js';
import { refreshPayment, refreshReversals } from './refresh-bill.js';

const PAGE_SIZE = 500;

/**
 * Acts on the stored events. One is dropped only after its run has been woken, so a crash
 * at any point repeats work and loses none.
 */
export async function processEvents(context: WorkerContext): Promise<void> {
  const failures: unknown[] = [];
  for (let afterId: number | undefined = 0; afterId !== undefined;) {
    context.stopping.throwIfAborted();
    const events = await pendingEvents(context.database, afterId, PAGE_SIZE);
    const processed = await pMap(
      byBill(events),
      // A bill that cannot be read keeps its events, and holds up no other.
      ([key, ofBill]) =>
        processForBill(context, key, ofBill).catch((error: unknown) => void failures.push(error)),
      { concurrency: LOOKS_AT_ONCE },
    );
    const done = processed.flatMap((ofBill) => ofBill ?? []);
    // A finished run has nothing to collect, and would only compare itself with Stripe again.
    const open = done.filter(({ runIsOpen }) => runIsOpen);
    for (const run of new Map(open.map((run) => [runLabel(run), run])).values()) {
      await context.wake(run);
    }
    await dropEvents(context.database, done);
    // So many failures are an outage, and the rest would fail too.
    if (failures.length >= PAGE_SIZE) break;
    afterId = events.at(-1)?.id;
  }
  if (failures.length > 0) throw failures[0];
}

/** However many events a bill has, it is read once. Gives those that are processed. */
async function processForBill(
  context: Context,
  key: string,
  events: PendingEvent[],
): Promise<PendingEvent[]> {
  const news = events.filter(({ agrees }) => !agrees);
  const methodChanges = news.filter(({ kind }) => kind === 'new_method');
  await forgetChangedMethods(context.database, methodChanges);
  const kinds = news.filter(({ mustWait }) => !mustWait).map(({ kind }) => kind);
  if (kinds.some((kind) => kind !== 'new_method')) await refreshPayment(context, key);
  if (kinds.includes('refunded') || kinds.includes('reversed'))
    await refreshReversals(context, key);
  if (kinds.includes('new_method')) await tryNewMethodNow(context, key);
  return events.filter(({ agrees, mustWait }) => agrees || !mustWait);
}

/** Makes a declined or waiting bill due, if it now has a method that has not failed it. */
async function tryNewMethodNow(context: Context, key: string): Promise<void> {
  for (;;) {
    const bill = await context.bills.read(key);
    if (bill?.status !== 'retrying' && bill?.status !== 'needs_customer') return;
    // Judged as if it had no retries left, so that the method last declined does not count.
    const choice = await chooseMethod(context, { ...bill, status: 'needs_customer' });
    if (choice.kind === 'no_method') return;
    const due = { ...bill, dueAtMs: bill.nowMs };
    if (await context.bills.save({ bill: due, version: bill.version })) return;
  }
}

function byBill(events: PendingEvent[]): Map<string, PendingEvent[]> {
  const groups = new Map<string, PendingEvent[]>();
  for (const event of events) groups.set(event.key, [...(groups.get(event.key) ?? []), event]);
  return groups;
}
