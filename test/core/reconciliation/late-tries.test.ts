import { expect, test } from 'vitest';
import { previousPeriod } from '../../../core/domain/period.js';
import { DAY_MS } from '../../support/clock.js';
import { RUN } from '../../support/services.js';

import { GOOD, HARD, SOFT, row } from '../collection/rig.js';
import { invoice, startLedger } from './rig.js';

const HELD = 'held: suspected_duplicate';

test('a declined customer who pays by a link and saves that card is not charged again', async () => {
  const ledger = await startLedger({ cus_a: HARD, cus_b: HARD });
  await ledger.approve([row('cus_a'), row('cus_b')]);
  await ledger.work();
  for (const [customer, amount] of [
    ['cus_a', 1000],
    ['cus_b', 999],
  ]) {
    const payment_method = await ledger.stripe.setDefaultPaymentMethod(customer, GOOD);
    await ledger.outside.paymentIntents.create({
      customer,
      amount,
      currency: 'usd',
      payment_method,
      confirm: true,
      off_session: true,
    });
  }

  await ledger.passDays(1);

  expect(await ledger.stateOf('cus_a')).toBe(HELD);
  expect(await ledger.paidBy('cus_a')).toEqual([1000]);
  expect(await ledger.paidBy('cus_b')).toEqual([999, 1000]);
});

test('a retry is held by a payment of one invoice, and a release accepts only what it was shown', async () => {
  const ledger = await startLedger({ cus_a: SOFT });
  await ledger.approve([invoice('cus_a', 'INV-1', 600), invoice('cus_a', 'INV-2', 700)]);
  await ledger.work();
  await ledger.stripe.setBehaviour('cus_a', GOOD);
  await ledger.charge('cus_a', 600);
  await ledger.passDays(1);
  expect(await ledger.stateOf('cus_a')).toBe(HELD);

  const second = await ledger.charge('cus_a', 725, { description: 'inv-2, with a fee' });
  await ledger.release();
  expect((await ledger.bill('cus_a')).reason).toMatch(
    new RegExp(`names the invoice on .* \\(${second.id}\\)`),
  );

  await ledger.release();
  expect(await ledger.paidBy('cus_a')).toEqual([600, 725, 1300]);
  expect(await ledger.differences()).toEqual([]);
});

test('a payment that was refunded meanwhile holds nothing', async () => {
  const ledger = await startLedger({ cus_a: SOFT });
  await ledger.approve([row('cus_a')]);
  await ledger.work();
  await ledger.stripe.setBehaviour('cus_a', GOOD);
  await ledger.outside.refunds.create({ charge: (await ledger.charge('cus_a', 1000)).id });

  await ledger.passDays(1);

  expect(await ledger.stateOf('cus_a')).toBe('paid');
});

test('whoever pays in another way during a pause is not charged on resume', async () => {
  const ledger = await startLedger({ cus_a: GOOD, cus_b: GOOD });
  await ledger.approve([row('cus_a'), row('cus_b')]);
  await ledger.prepare();
  await ledger.command('pause');
  await ledger.charge('cus_a', 1000);

  await ledger.command('resume');
  await ledger.work();

  expect(await ledger.stateOf('cus_a')).toBe(HELD);
  await ledger.expectCharged([row('cus_a'), row('cus_b')]);
});

test('nor is an attempt that was committed before the pause, and never sent', async () => {
  const ledger = await startLedger({ cus_a: GOOD });
  await ledger.approve([row('cus_a')]);
  await ledger.prepare();
  const ref = await ledger.bill('cus_a');
  await ledger.steps.reserve(ref);
  await ledger.workerContext.bills.commitAttempt(ref);
  await ledger.command('pause');
  await ledger.charge('cus_a', 1000);

  await ledger.command('resume');
  await ledger.work();
  await ledger.passDays(1);

  expect(await ledger.stateOf('cus_a')).toBe(HELD);
  expect(await ledger.paidBy('cus_a')).toEqual([1000]);
});

test('a first try long after the last search reads the customer’s payments', async () => {
  const ledger = await startLedger({ cus_a: GOOD });
  await ledger.approve([row('cus_a')]);
  await ledger.prepare();
  await ledger.clock.advance(DAY_MS);
  await ledger.charge('cus_a', 1000);

  await ledger.work();

  expect(await ledger.stateOf('cus_a')).toBe(HELD);
});

test('a flat price that another ledger collected for the week before holds no retry', async () => {
  const [first, second] = ['2027-W01', '2027-W02'].map((period) => ({ series: 'weekly', period }));
  const ledger = await startLedger({ cus_a: SOFT }, undefined, '2027-01-11');
  const other = await ledger.another();
  await other.approve([row('cus_a')], first);
  await ledger.approve([row('cus_a')], second);
  await ledger.work();
  await ledger.stripe.setBehaviour('cus_a', GOOD);
  await other.work();

  await ledger.passDays(1);

  expect(await ledger.paidBy('cus_a')).toEqual([1000, 1000]);
});

test('a late payment that names last month’s invoice holds no retry at the same price', async () => {
  const ledger = await startLedger({ cus_a: HARD });
  await ledger.approve([invoice('cus_a', 'INV-1')], { ...RUN, period: previousPeriod(RUN.period) });
  await ledger.work();
  await ledger.approve([invoice('cus_a', 'INV-2')]);
  await ledger.work();
  await ledger.stripe.setDefaultPaymentMethod('cus_a', GOOD);
  await ledger.charge('cus_a', 1000, { description: 'INV-1' });

  await ledger.passDays(1);

  expect(await ledger.stateOf('cus_a')).toBe('paid');
  expect(await ledger.paidBy('cus_a')).toEqual([1000, 1000]);
});

test('of two equal invoices, only the one that the old biller named is held', async () => {
  const ledger = await startLedger({ cus_a: GOOD });
  await ledger.charge('cus_a', 1000, { description: 'INV-1' });

  await ledger.approve([invoice('cus_a', 'INV-1'), invoice('cus_a', 'INV-2')]);
  await ledger.work();

  expect((await ledger.status()).counts).toEqual({ paid: 1, held: 1 });
  expect(await ledger.paidBy('cus_a')).toEqual([1000, 1000]);
});

test('a payment that names a voided invoice holds its reissue', async () => {
  const ledger = await startLedger({ cus_a: HARD });
  const lastMonth = { ...RUN, period: previousPeriod(RUN.period) };
  for (const status of ['open', 'void']) {
    const rows = [{ ...invoice('cus_a', 'INV-1'), status }];
    await ledger.approve(rows, lastMonth);
    await ledger.work();
  }
  await ledger.approve([invoice('cus_a', 'INV-2')]);
  await ledger.work();
  await ledger.stripe.setDefaultPaymentMethod('cus_a', GOOD);
  await ledger.charge('cus_a', 1000, { description: 'INV-1' });

  await ledger.passDays(1);

  expect(await ledger.stateOf('cus_a')).toBe(HELD);
});
