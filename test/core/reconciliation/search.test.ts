import { expect, test } from 'vitest';
import { referenceHash } from '../../../core/domain/invoice.js';
import { lookBackStartMs, searchStripe } from '../../../core/reconciliation/search-stripe.js';
import { DAY_MS } from '../../support/clock.js';
import { RUN, billsFor } from '../../support/services.js';
import { FAILING_DEBIT, GOOD, SOFT } from '../collection/rig.js';
import { invoice, startLedger } from './rig.js';

async function search(ledger) {
  const gateway = await ledger.connections.gateway();
  await searchStripe(ledger.database, gateway, lookBackStartMs(RUN.period));
  return ledger.otherPayments();
}

test('a search finds a legacy charge, and a PaymentIntent that was paid after it was listed', async () => {
  const ledger = await startLedger({ cus_a: GOOD, cus_b: GOOD });
  const intent = await ledger.outside.paymentIntents.create({
    customer: 'cus_b',
    amount: 700,
    currency: 'usd',
  });
  await ledger.clock.advance(DAY_MS);
  await ledger.outside.paymentIntents.create({ customer: 'cus_a', amount: 900, currency: 'usd' });
  const charge = await ledger.charge('cus_a', 500, { description: 'Rent', metadata: { no: '7' } });
  expect(await search(ledger)).toMatchObject([{ id: charge.id, text: 'Rent\nno: 7' }]);

  await ledger.clock.advance(DAY_MS);
  await ledger.outside.paymentIntents.confirm(intent.id, {
    payment_method: GOOD,
    off_session: true,
  });

  const [, paidLater] = await search(ledger);
  expect(paidLater).toMatchObject({ id: intent.id, status: 'succeeded' });
  expect(paidLater.createdAtMs).toBeGreaterThanOrEqual(charge.created * 1000 + DAY_MS);
});

test.each([10, 45])('a debit that fails is forgotten by a search %i days later', async (days) => {
  const ledger = await startLedger({ cus_a: FAILING_DEBIT, cus_b: GOOD });
  await ledger.approve([invoice('cus_a', 'INV-1')]);
  await ledger.work();
  await ledger.clock.advance(DAY_MS / 2);
  await ledger.charge('cus_b', 500);
  await ledger.outside.paymentIntents.create({ amount: 900, currency: 'usd' });
  const other = await ledger.another();
  expect((await search(other))[0].status).toBe('processing');

  await ledger.clock.advance(days * DAY_MS);

  expect((await search(other))[0].status).toBe('requires_payment_method');
});

test('another ledger reads each of a hundred invoices, and a skip, from Stripe alone', async () => {
  const ledger = await startLedger({ cus_a: GOOD, cus_b: SOFT });
  const many = Array.from({ length: 100 }, (_, n) => invoice('cus_a', `INV-A-${n}`, 900_000 + n));
  await ledger.approve([...many, invoice('cus_b', 'INV-B')]);
  await ledger.work();
  await ledger.skip('cus_b');

  const [paid, skipped] = await search(await ledger.another());

  expect(paid).toMatchObject({ run: RUN, referencesCut: true, skipped: false });
  const shares = many.map((each) => ({
    hash: referenceHash(each.reference),
    amountMinor: Number(each.amount_minor),
  }));
  expect(new Set(paid.invoices)).toEqual(new Set(shares));
  expect(skipped).toMatchObject({ status: 'canceled', skipped: true, references: ['INV-B'] });
  expect(await search(ledger)).toEqual([]);
});

test('first tries make no read of their own, even an hour into a run', async () => {
  const ledger = await startLedger(
    Object.fromEntries(billsFor(30).map(({ customer }) => [customer, GOOD])),
  );
  await ledger.approve(billsFor(30));
  await ledger.prepare();
  await ledger.clock.advance(DAY_MS / 24);
  await ledger.charge('cus_0', 1000);

  await ledger.catchUp();

  const { length: reads } = (await ledger.stripe.requests()).filter(
    ({ operation }) => operation === 'charges.list',
  );
  expect(reads).toBeLessThan(10);
  expect((await ledger.status()).counts).toEqual({ paid: 29, held: 1 });
});
