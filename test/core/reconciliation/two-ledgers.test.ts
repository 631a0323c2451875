import { expect, test } from 'vitest';
import { backUp, restore } from '../../support/backup.js';
import { DAY_MS } from '../../support/clock.js';
import { RUN } from '../../support/services.js';
import { GOOD, SOFT } from '../collection/rig.js';
import { invoice, startLedger } from './rig.js';

const ELSEWHERE = { ...RUN, series: 'other' };
const INVOICE = invoice('cus_a', 'INV-1');

/** Both have approved and searched before either charges. */
async function twoLedgers(method, secondRows, secondRun = RUN) {
  const first = await startLedger({ cus_a: method });
  const second = await first.another();
  await first.approve([INVOICE]);
  await second.approve(secondRows, secondRun);
  await second.prepare(secondRun);
  await first.work();
  return { first, second };
}

const statusesOfIntents = async ({ stripe }) =>
  (await stripe.paymentIntents()).map(({ status }) => status);

test('at once, with another amount: the payment is matched, and the difference is held', async () => {
  const { second } = await twoLedgers(GOOD, [invoice('cus_a', 'INV-1', 1200)]);

  await second.work();

  expect(await second.paidBy('cus_a')).toEqual([1000]);
  expect(await second.bill('cus_a')).toMatchObject({
    status: 'paid',
    terms: { amountMinor: 1000, details: { invoices: [{ amountMinor: 1000 }] } },
  });
  expect((await second.status()).counts).toEqual({ paid: 1, held: 1 });
});

test('a live PaymentIntent on other terms is left alone, and no release gets past it', async () => {
  const { first, second } = await twoLedgers(SOFT, [invoice('cus_a', 'INV-1', 1200)]);
  await first.stripe.setBehaviour('cus_a', GOOD);

  await second.work();
  await first.clock.advance(2 * DAY_MS);
  await second.command('pause');
  await second.command('resume');
  await second.release();

  expect(await second.stateOf('cus_a')).toBe('held: open_in_other_ledger');
  expect(await statusesOfIntents(first)).toEqual(['requires_payment_method']);

  await first.work();
  await second.release();
  expect(await second.stateOf('cus_a')).toBe('paid');
  expect(await first.paidBy('cus_a')).toEqual([1000]);
});

test('a payment under the same key for another invoice is not matched', async () => {
  const { second } = await twoLedgers(GOOD, [invoice('cus_a', 'INV-2')]);

  await second.work();

  expect(await second.stateOf('cus_a')).toBe('held: key_paid_by_other_ledger');
  expect(await second.differences()).toContainEqual(expect.stringContaining('has no such bill'));

  await second.approve([invoice('cus_a', 'INV-2'), INVOICE]);
  await second.work();

  expect(await second.paidBy('cus_a')).toEqual([1000, 1000]);
  expect(await second.status()).toMatchObject({
    counts: { paid: 2 },
    reconciliation: { remaining: 0 },
  });
});

test('a create whose key the other ledger used for another invoice takes no new key', async () => {
  const { second } = await twoLedgers(SOFT, [invoice('cus_a', 'INV-2')]);

  await second.work();
  expect(await second.stateOf('cus_a')).toBe('held: other_writer');
  expect(await statusesOfIntents(second)).toEqual(['requires_payment_method']);

  await second.clock.advance(2 * DAY_MS);
  await second.stripe.setBehaviour('cus_a', GOOD);
  await second.release();
  expect(await second.stateOf('cus_a')).toBe('paid');
});

test('no release collects a bill with an invoice that the other ledger collected in that run', async () => {
  const { second } = await twoLedgers(GOOD, [INVOICE, invoice('cus_a', 'INV-2', 500)]);
  await second.work();
  await second.clock.advance(2 * DAY_MS);

  await second.release();
  await second.release();

  expect(await second.stateOf('cus_a')).toBe('held: paid_by_other_ledger');
  expect(await second.paidBy('cus_a')).toEqual([1000]);
});

test('first tries at once under different keys are named by both ledgers, until one is refunded', async () => {
  const { first, second } = await twoLedgers(GOOD, [INVOICE], ELSEWHERE);
  await second.work();
  const twice = ['cus_a paid_twice: made by a billonce ledger, for INV-1, and the bill is paid'];

  expect(await first.differences()).toEqual(twice);
  expect(await second.differences({}, ELSEWHERE)).toEqual(twice);

  await first.outside.refunds.create({ payment_intent: (await first.bill('cus_a')).paymentIntent });
  expect(await first.differences()).toEqual([expect.stringContaining('refunded_outside')]);
  expect(await second.differences({}, ELSEWHERE)).toEqual([]);
});

test('a key that the other ledger used to confirm with another card is not replaced', async () => {
  const { first, second } = await twoLedgers(SOFT, [INVOICE]);
  await first.stripe.setDefaultPaymentMethod('cus_a', GOOD);

  await second.work();

  expect(await second.stateOf('cus_a')).toBe('held: tried_by_other_ledger');
});

test("release 0.1.0's payment is matched by its references", async () => {
  const ledger = await startLedger({ cus_a: GOOD });
  await ledger.approve([INVOICE, invoice('cus_a', 'INV-2', 500)]);
  const metadata = {
    billonce_key: (await ledger.bill('cus_a')).key,
    billonce_series: RUN.series,
    billonce_period: RUN.period,
    billonce_references: 'INV-1, inv-2',
  };
  await ledger.outside.paymentIntents.create({
    customer: 'cus_a',
    amount: 1500,
    currency: 'usd',
    payment_method: GOOD,
    confirm: true,
    off_session: true,
    metadata,
  });

  await ledger.work();

  expect((await ledger.status()).counts).toEqual({ paid: 1 });
  expect(await ledger.paidBy('cus_a')).toEqual([1500]);
});

test.each([
  ['before the first try', false, 'held: suspected_duplicate'],
  ['after it', true, 'skipped'],
])('a ledger restored from %s does not charge what it later skipped', async (_, isTried, state) => {
  const ledger = await startLedger({ cus_a: SOFT });
  await ledger.approve([INVOICE]);
  if (isTried) await ledger.work();
  const backup = await backUp(ledger);
  await ledger.work();
  await ledger.skip('cus_a');
  await ledger.stripe.setBehaviour('cus_a', GOOD);
  await ledger.clock.advance(2 * DAY_MS);

  await restore(ledger, backup);
  await ledger.drive();

  expect(await ledger.stateOf('cus_a')).toBe(state);
  expect(await ledger.paidBy('cus_a')).toEqual([]);
});
