import { describe, expect, test } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { reconcile } from '../../../core/reconciliation/reconcile.js';
import { requireRun } from '../../../core/runs/run-status.js';
import { RUN } from '../../support/services.js';
import { directStripe } from '../../support/direct-stripe.js';
import {
  AUTHENTICATE,
  CONFIRM,
  DAY,
  DEBIT,
  FAILING_DEBIT,
  GOOD,
  HARD,
  RETURNED_DEBIT,
  SOFT,
  passTime,
  row,
  startCollection,
} from './rig.js';

describe('declines', () => {
  test('soft ones follow the schedule on one PaymentIntent, hard ones wait, and the window ends both', async () => {
    const rig = await startCollection({ cus_soft: SOFT, cus_hard: HARD, cus_none: null });
    await rig.begin();

    const triedOnDays = [];
    for (let day = 1; day <= 20; day++) {
      const before = await rig.tries('cus_soft');
      await rig.passDays(1);
      if ((await rig.tries('cus_soft')) > before) triedOnDays.push(day);
    }

    expect(triedOnDays).toEqual([1, 4, 9, 16]);
    expect(await rig.tries('cus_hard')).toBe(1);
    expect((await rig.status()).counts).toEqual({ needs_customer: 3 });
    const confirms = await rig.stripe.requests({ operation: CONFIRM, customer: 'cus_soft' });
    expect(new Set(confirms.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(5);

    await rig.passDays(1);

    expect((await rig.status()).counts).toEqual({ failed: 3 });
    expect((await rig.bill('cus_hard')).reason).toMatch(/window ended; stolen_card/);
    const intents = await rig.stripe.paymentIntents();
    expect(intents.map(({ status }) => status)).toEqual(['canceled', 'canceled']);
  });

  test('a correction charges the new amount, and never a card that was declined for good', async () => {
    const rig = await startCollection({ cus_soft: SOFT, cus_hard: HARD });
    await rig.begin();
    await rig.stripe.setBehaviour('cus_soft', GOOD);

    await rig.begin([row('cus_soft', 1200), row('cus_hard', 1200)]);

    await rig.expectCharged([row('cus_soft', 1200)]);
    expect(await rig.tries('cus_hard')).toBe(1);
    expect(await rig.bill('cus_hard')).toMatchObject({
      status: 'needs_customer',
      reason: expect.stringContaining('a new payment method is needed'),
    });
  });

  test('a bill that Stripe rejects fails, and a corrected file collects it', async () => {
    const rig = await startCollection({ cus_a: GOOD });
    await rig.stripe.addFault({ kind: 'invalid_request', operation: CONFIRM });
    await rig.begin();
    expect(await rig.statusOf('cus_a')).toBe('failed');

    await rig.begin([row('cus_a', 900)]);

    await rig.expectCharged([row('cus_a', 900)]);
  });
});

describe('authentication', () => {
  test('after a correction the customer has a new PaymentIntent to authenticate', async () => {
    const rig = await startCollection({ cus_a: AUTHENTICATE });
    await rig.begin();
    const first = await rig.bill('cus_a');

    await rig.begin([row('cus_a', 1200)]);

    const second = await rig.bill('cus_a');
    expect(second.reason).toMatch(/must authenticate/);
    expect(await rig.stripe.payAsCustomer(first.paymentIntent)).toBe(false);
    expect(await rig.stripe.payAsCustomer(second.paymentIntent)).toBe(true);
    await rig.poll();
    expect(await rig.statusOf('cus_a')).toBe('paid');
    await rig.expectCharged([row('cus_a', 1200)]);
  });

  test('a customer who pays just as a retry is sent pays once', async () => {
    const rig = await startCollection({ cus_a: AUTHENTICATE });
    await rig.begin();
    await rig.stripe.setDefaultPaymentMethod('cus_a', GOOD);
    await rig.poll();
    await rig.stripe.addFault({ kind: 'hold', operation: CONFIRM });
    const collecting = rig.collect();
    await rig.held();

    expect(await rig.stripe.payAsCustomer((await rig.bill('cus_a')).paymentIntent)).toBe(true);
    await rig.stripe.releaseHeld();
    await collecting;

    expect(await rig.statusOf('cus_a')).toBe('paid');
    await rig.expectCharged([row('cus_a')]);
  });

  test('a customer who pays just as the window ends has paid', async () => {
    const rig = await startCollection({ cus_a: AUTHENTICATE });
    await rig.begin();
    await passTime(rig, 21 * DAY);
    await rig.stripe.payAsCustomer((await rig.bill('cus_a')).paymentIntent);

    await rig.collect();

    expect(await rig.statusOf('cus_a')).toBe('paid');
  });
});

describe('bank debits', () => {
  test('one that is on its way is neither paid, retried nor failed by the window', async () => {
    const rig = await startCollection({ cus_a: DEBIT });
    await rig.stripe.configure({ debitSeconds: 23 * DAY });
    await rig.begin();

    await rig.passDays(5);
    expect(await rig.retry('cus_a')).toBe(0);
    await passTime(rig, 16 * DAY);
    await rig.passDays(1);
    expect(await rig.statusOf('cus_a')).toBe('processing');
    await rig.passDays(1);

    expect(await rig.statusOf('cus_a')).toBe('paid');
    expect(await rig.tries('cus_a')).toBe(1);
  });

  test('one that always fails is tried three times, whoever asks for more', async () => {
    const rig = await startCollection({ cus_a: FAILING_DEBIT });
    await rig.stripe.configure({ debitSeconds: DAY });
    await rig.begin();

    for (let day = 0; day < 6; day++) {
      await rig.passDays(1);
      await rig.retry('cus_a');
      await rig.collect();
    }

    expect(await rig.tries('cus_a')).toBe(3);
    expect(await rig.statusOf('cus_a')).toBe('needs_customer');
  });

  test('failures that are heard at once and late count against one limit', async () => {
    const rig = await startCollection({ cus_a: FAILING_DEBIT });
    await rig.approve();
    // The first has failed before anything hears that it was on its way.
    const [ticket] = await rig.due();
    await rig.steps.reserve(ticket);
    await rig.steps.charge(ticket);
    await rig.stripe.advanceClock(4 * DAY);
    await rig.collect();
    expect(await rig.bill('cus_a')).toMatchObject({ status: 'retrying', declined: { times: 1 } });

    await rig.passDays(20);

    expect(await rig.tries('cus_a')).toBe(3);
  });

  test.each([
    ['an event', (rig) => rig.poll()],
    ["the run's own look", async (rig) => (await passTime(rig, DAY), rig.collect())],
    [
      'reconciling',
      async (rig) =>
        reconcile(await rig.connections.context(), await requireRun(rig.database, RUN)),
    ],
  ])('a failure found by %s leads to the same retry', async (_, find) => {
    const rig = await startCollection({ cus_a: FAILING_DEBIT });
    await rig.begin();
    await rig.stripe.advanceClock(4 * DAY);

    await find(rig);

    const bill = await rig.bill('cus_a');
    expect(bill).toMatchObject({ status: 'retrying', reason: 'insufficient_funds' });
    expect(Math.round((bill.dueAtMs - bill.nowMs) / 3_600_000)).toBe(24);
    await rig.poll();
    expect((await rig.bill('cus_a')).declined.times).toBe(1);
  });

  test('one that is returned after the run has ended changes the totals and keeps the history', async () => {
    const rig = await startCollection({ cus_a: RETURNED_DEBIT });
    await rig.begin();
    await rig.passDays(4);
    expect(await rig.finish()).toBe(true);
    expect((await rig.status()).totals).toEqual({ usd: { paid: 1000 } });
    await rig.stripe.advanceClock(4 * DAY);

    expect(await rig.poll()).toEqual([]);

    expect((await rig.status()).totals).toEqual({ usd: { disputed: 1000 } });
    const moves = await rig.query('SELECT to_status FROM billonce.bill_history ORDER BY version');
    expect(moves.map(({ to_status }) => to_status)).toEqual([
      'unknown',
      'processing',
      'paid',
      'disputed',
    ]);
  });
});

test('description, descriptor suffix, receipt e-mail and metadata reach Stripe, on a retry too', async () => {
  const rig = await startCollection({ cus_a: SOFT });
  await rig.begin([
    row('cus_a', 1000, {
      description: 'Café plan & extras',
      statement_descriptor_suffix: 'JAN PLAN',
      receipt_email: 'books@example.com',
      'metadata.plan': 'team',
    }),
  ]);
  await rig.stripe.setBehaviour('cus_a', GOOD);
  await rig.retry('cus_a');
  await collectBill(rig.steps, (await rig.due())[0]);

  const [{ charge }] = await rig.stripe.payments();
  expect(await directStripe(rig).charges.retrieve(charge)).toMatchObject({
    description: 'Café plan & extras',
    statement_descriptor_suffix: 'JAN PLAN',
    receipt_email: 'books@example.com',
    metadata: { plan: 'team', billonce_period: RUN.period },
  });
});
