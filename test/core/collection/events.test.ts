import { describe, expect, test } from 'vitest';
import { readEventCursor } from '../../../core/reconciliation/event-cursor.js';
import { pollEvents } from '../../../core/reconciliation/poll-events.js';
import { areEventsDue, readEvents } from '../../../core/reconciliation/read-events.js';
import { RUN } from '../../support/services.js';
import { directStripe } from '../../support/direct-stripe.js';
import {
  AUTHENTICATE,
  CONFIRM,
  DAY,
  DEBIT,
  GOOD,
  HARD,
  SOFT,
  row,
  startCollection,
} from './rig.js';

const LIST = 'events.list';
const besidesListing = (calls) => calls.filter((operation) => operation !== LIST);
const intentOf = async (rig, customer) => (await rig.bill(customer)).paymentIntent;

describe('reads', () => {
  test('none while the ledger has no run', async () => {
    const rig = await startCollection({ cus_a: GOOD });

    expect(await rig.callsDuring(rig.poll)).toEqual([]);
  });

  test('only lists for events that agree, and nothing is missed on any page', async () => {
    const many = Array.from({ length: 230 }, (_, index) => [`cus_${index}`, GOOD]);
    const others = { cus_soft: SOFT, cus_debit: DEBIT, cus_a: AUTHENTICATE, cus_b: AUTHENTICATE };
    const rig = await startCollection({ ...others, ...Object.fromEntries(many) });
    await rig.begin([row('cus_a'), row('cus_b')]);
    await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_a'));
    await rig.begin(['cus_soft', 'cus_debit', ...many.map(([id]) => id)].map((id) => row(id)));
    await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_b'));

    const calls = await rig.callsDuring(rig.poll);

    expect(besidesListing(calls)).toEqual(Array(2).fill('payment_intents.retrieve'));
    expect((await rig.status()).counts).toEqual({ paid: 232, retrying: 1, processing: 1 });
    expect(besidesListing(await rig.callsDuring(rig.poll))).toEqual([]);
    expect(await rig.callsDuring(rig.poll)).toEqual([LIST]);
    expect(await areEventsDue(await rig.connections.context())).toBe(true);
  });

  test('a small account gets every fourth pass', async () => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.begin();
    await rig.poll();
    await rig.poll();
    const context = {
      ...(await rig.connections.context()),
      stopping: new AbortController().signal,
    };

    const listed = [];
    for (let pass = 1; pass <= 8; pass++) {
      await rig.query(
        `UPDATE billonce.event_cursor SET caught_up_at = caught_up_at - interval '5m'`,
      );
      listed.push((await rig.callsDuring(() => pollEvents(context))).length);
    }

    expect(listed).toEqual([0, 0, 0, 1, 0, 0, 0, 1]);
  });

  test('none for an attempt in flight, yet what happens meanwhile is not forgotten', async () => {
    const rig = await startCollection({ cus_a: AUTHENTICATE });
    await rig.approve();
    await rig.stripe.addFault({ kind: 'hold_reply', operation: CONFIRM });
    const collecting = rig.collect();
    await rig.held();
    await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_a'));

    expect(besidesListing(await rig.callsDuring(rig.poll))).toEqual([]);
    await rig.poll();
    await rig.stripe.releaseHeld();
    await collecting;
    expect(await rig.statusOf('cus_a')).toBe('needs_customer');
    await rig.poll();

    expect(await rig.statusOf('cus_a')).toBe('paid');
  });
});

test('late, repeated and reordered events leave a paid bill paid, and count no decline twice', async () => {
  const rig = await startCollection({ cus_paid: SOFT, cus_short: SOFT });
  await rig.stripe.configure({ eventDisorder: true });
  await rig.begin();
  await rig.stripe.setBehaviour('cus_paid', GOOD);
  await rig.retry();
  await rig.collect();
  const before = [await rig.bill('cus_paid'), await rig.bill('cus_short')];

  for (let second = 0; second < 6; second++) {
    await rig.stripe.advanceClock(1);
    expect(besidesListing(await rig.callsDuring(rig.poll))).toEqual([]);
    await rig.collect();
  }

  expect(
    (await directStripe(rig).events.list({ type: 'payment_intent.payment_failed' })).data,
  ).toHaveLength(6);
  for (const { customer, status, version } of before) {
    expect(await rig.bill(customer)).toMatchObject({ status, version });
  }
  await rig.expectCharged([row('cus_paid')]);
});

test('an event that joins the list behind the cursor is still read', async () => {
  const rig = await startCollection({ cus_a: AUTHENTICATE, cus_b: GOOD });
  await rig.begin();
  await rig.poll();
  await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_a'));
  await rig.stripe.setDefaultPaymentMethod('cus_b', GOOD);
  // As if the last pass had been shown the newer event, but not yet the older.
  const [newer] = (await directStripe(rig).events.list({ limit: 1 })).data;
  await rig.query(
    'UPDATE billonce.event_cursor SET event_id = $1, event_created_at = to_timestamp($2)',
    newer.id,
    newer.created,
  );

  await rig.poll();

  expect(await rig.statusOf('cus_a')).toBe('paid');
});

test('a backlog that is read side by side goes on after a stop, and misses nothing', async () => {
  const customers = Array.from({ length: 7 }, (_, index) => `cus_${index}`);
  const rig = await startCollection({
    ...Object.fromEntries(customers.map((customer) => [customer, AUTHENTICATE])),
    cus_busy: GOOD,
  });
  await rig.begin();
  await rig.poll();
  for (const customer of customers) {
    await rig.stripe.payAsCustomer(await intentOf(rig, customer));
    for (let step = 0; step < 5; step++) {
      await rig.stripe.advanceClock(60);
      await Promise.all(
        Array.from({ length: 20 }, () => rig.stripe.attachPaymentMethod('cus_busy', GOOD)),
      );
    }
  }
  await rig.stripe.configure({ latencyMs: { min: 260, max: 260 } });
  const context = { ...(await rig.connections.context()), wake: async () => {} };
  const passOf = (pages) => {
    const throwIfAborted = () => {
      if (--pages === 0) throw new Error('stopped');
    };
    return readEvents({ ...context, stopping: { throwIfAborted } });
  };
  const unread = async () => (await readEventCursor(context.database)).unread;

  await expect(passOf(3)).rejects.toThrow('stopped');
  expect((await unread()).length).toBeGreaterThan(1);
  await rig.stripe.configure({ latencyMs: { min: 0, max: 0 } });
  await rig.poll();

  expect((await rig.status()).counts).toEqual({ paid: 8 });
  expect(await unread()).toEqual([]);
});

test('a crash between a change and its wake does not lose the wake', async () => {
  const rig = await startCollection({ cus_a: AUTHENTICATE });
  await rig.begin();
  await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_a'));

  await expect(rig.poll(() => Promise.reject(new Error('crash')))).rejects.toThrow('crash');

  expect(await rig.statusOf('cus_a')).toBe('paid');
  expect(await rig.poll()).toEqual([RUN.period]);
  expect(await rig.poll()).toEqual([]);
});

test('a bill that cannot be read holds up no other, and is read later', async () => {
  const rig = await startCollection({ cus_a: AUTHENTICATE, cus_b: AUTHENTICATE });
  await rig.begin();
  for (const customer of ['cus_a', 'cus_b'])
    await rig.stripe.payAsCustomer(await intentOf(rig, customer));
  const operation = 'payment_intents.retrieve';
  await rig.stripe.addFault({ kind: 'rate_limit', operation, customer: 'cus_a', probability: 1 });

  await expect(rig.poll()).rejects.toThrow();
  expect((await rig.status()).counts).toEqual({ paid: 1, needs_customer: 1 });
  await rig.stripe.clearFaults();
  await rig.poll();

  expect((await rig.status()).counts).toEqual({ paid: 2 });
});

test('refunds made elsewhere, a refund that fails and a cancel in Stripe are all recorded', async () => {
  const rig = await startCollection({
    cus_part: GOOD,
    cus_fails: 'pm_card_refundFail',
    cus_inquiry: 'pm_card_createDisputeInquiry',
    cus_soft: SOFT,
  });
  await rig.begin();
  const outside = directStripe(rig);
  await outside.refunds.create({ payment_intent: await intentOf(rig, 'cus_part'), amount: 300 });
  await outside.refunds.create({ payment_intent: await intentOf(rig, 'cus_fails') });
  await outside.paymentIntents.cancel(await intentOf(rig, 'cus_soft'));

  await rig.poll();
  expect(await rig.bill('cus_part')).toMatchObject({ status: 'paid', refundedMinor: 300 });
  expect((await rig.status()).counts).toEqual({ paid: 2, refunded: 1, failed: 1 });
  await rig.passDays(1);

  expect(await rig.bill('cus_fails')).toMatchObject({ status: 'paid', refundedMinor: 0 });
});

describe('a new default payment method', () => {
  test('is tried at once after a decline, or where there was none', async () => {
    const rig = await startCollection({
      cus_hard: HARD,
      cus_soft: SOFT,
      cus_none: null,
      cus_same: SOFT,
    });
    await rig.begin();
    const changed = ['cus_hard', 'cus_soft', 'cus_none'];
    for (const customer of changed) await rig.stripe.setDefaultPaymentMethod(customer, GOOD);
    await directStripe(rig).customers.update('cus_same', { name: 'Renamed' });

    expect(await rig.poll()).toEqual([RUN.period]);
    await rig.collect();

    await rig.expectCharged(changed.map((customer) => row(customer)));
    expect(await rig.tries('cus_same')).toBe(1);
  });

  test('replaces the one that planning found, but not that of an attempt in flight', async () => {
    const rig = await startCollection({ cus_untried: HARD, cus_flying: HARD });
    await rig.approve();
    const ticket = (await rig.due()).find(({ customer }) => customer === 'cus_flying');
    await rig.steps.reserve(ticket);
    const outcome = await rig.steps.charge(ticket);
    const { paymentMethod, version } = await rig.bill('cus_flying');
    for (const customer of ['cus_untried', 'cus_flying'])
      await rig.stripe.setDefaultPaymentMethod(customer, GOOD);

    await rig.poll();
    await rig.poll();
    expect(await rig.bill('cus_flying')).toMatchObject({ paymentMethod, version });
    await rig.steps.confirm(ticket, outcome);
    await rig.collect();
    await rig.poll();
    await rig.collect();

    await rig.expectCharged([row('cus_untried'), row('cus_flying')]);
    expect(await rig.tries('cus_untried')).toBe(1);
  });

  test('that has since been replaced brings no retry forward', async () => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);
    await rig.stripe.setDefaultPaymentMethod('cus_a', SOFT);
    await rig.begin();

    await rig.poll();
    await rig.collect();

    expect(await rig.tries('cus_a')).toBe(1);
  });
});

describe("Stripe's retention", () => {
  const ageCursor = (rig, column, days) =>
    rig.query(
      `UPDATE billonce.event_cursor SET ${column} = ${column} - $1::interval`,
      `${days} days`,
    );

  test.each([
    ["Stripe has dropped the cursor's event", () => undefined],
    [
      'the cursor is only a time',
      async (rig) => {
        await rig.query(
          'UPDATE billonce.event_cursor SET event_id = NULL, event_created_at = NULL',
        );
        await ageCursor(rig, 'caught_up_at', 31);
      },
    ],
  ])('an outage past it is mended by reconciling, when %s', async (_, arrange) => {
    const rig = await startCollection({ cus_a: GOOD, cus_b: GOOD, cus_late: AUTHENTICATE });
    await rig.begin();
    await rig.poll();
    await rig.stripe.dispute(await intentOf(rig, 'cus_a'));
    await rig.stripe.payAsCustomer(await intentOf(rig, 'cus_late'));
    await rig.stripe.advanceClock(31 * DAY);
    await arrange(rig);

    expect(await rig.poll()).toEqual([RUN.period]);

    expect((await rig.status()).counts).toEqual({ paid: 2, disputed: 1 });
    await rig.stripe.dispute(await intentOf(rig, 'cus_b'));
    expect(await rig.callsDuring(rig.poll)).not.toContain('payment_intents.list');
    expect(await rig.statusOf('cus_b')).toBe('disputed');
  });

  test('a quiet month is no outage', async () => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.begin();
    await rig.poll();
    await rig.poll();
    await rig.stripe.advanceClock(31 * DAY);
    await ageCursor(rig, 'event_created_at', 31);

    expect(await rig.callsDuring(rig.poll)).toEqual([LIST]);
  });
});
