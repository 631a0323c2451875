import { expect, test } from 'vitest';
import { reconcile } from '../../../core/index.js';
import { DAY_MS } from '../../support/clock.js';
import { RUN } from '../../support/services.js';
import { DEBIT, GOOD, SOFT } from '../collection/rig.js';
import { invoice, startLedger } from './rig.js';

test('a skipped debit that succeeds needs an operator until it is refunded or accepted', async () => {
  const ledger = await startLedger({ cus_a: DEBIT, cus_b: DEBIT, cus_c: DEBIT });
  await ledger.approve(['a', 'b', 'c'].map((name) => invoice(`cus_${name}`, `INV-${name}`)));
  await ledger.work();
  await ledger.skip('cus_a');
  await ledger.skip('cus_b');

  await ledger.passDays(6);

  expect(await ledger.status()).toMatchObject({
    state: 'finished',
    personNeeded: true,
    paidAfterSkip: 2,
    reconciliation: { remaining: 2 },
  });
  const events = await ledger.query(
    `SELECT data ->> 'customer' AS customer FROM billonce.events WHERE type = 'bill.paid_after_skip' ORDER BY 1`,
  );
  expect(events).toEqual([{ customer: 'cus_a' }, { customer: 'cus_b' }]);

  const [a, b, c] = await Promise.all(['cus_a', 'cus_b', 'cus_c'].map((name) => ledger.bill(name)));
  await expect(ledger.differences({ accept: [c.paymentIntent] })).rejects.toThrow(
    'Nothing was accepted',
  );
  expect(await ledger.differences({ accept: [a.paymentIntent] })).toEqual([
    expect.stringContaining('cus_b paid_after_skip'),
  ]);
  await ledger.outside.refunds.create({ payment_intent: b.paymentIntent });
  await ledger.passDays(1);
  expect((await ledger.status()).personNeeded).toBe(false);
});

test('reconcile names an invoice that another biller also collected, by name or by amount', async () => {
  const ledger = await startLedger({ cus_a: GOOD, cus_b: GOOD });
  await ledger.approve([
    invoice('cus_a', 'INV-1', 600),
    invoice('cus_a', 'INV-2', 700),
    invoice('cus_b', 'INV-3'),
  ]);
  await ledger.work();
  const equal = await ledger.charge('cus_a', 700);
  await ledger.clock.advance(30 * DAY_MS);
  await ledger.charge('cus_b', 1000);
  await ledger.charge('cus_b', 1050, { metadata: { invoice: 'INV-3' } });
  const named = 'cus_b look_alike: made by something else, naming INV-3, and the bill is paid';

  expect(await ledger.differences()).toEqual([
    'cus_a look_alike: made by something else, for the amount of INV-2, and the bill is paid',
    named,
  ]);
  expect(await ledger.differences({ accept: [equal.id] })).toEqual([named]);
});

const openAndPaid = (status) => [
  { ...invoice('cus_a', 'INV-1', 600), status: 'open' },
  { ...invoice('cus_a', 'INV-2', 700), status },
];

test('so does a debit that has one invoice which the source has since marked paid', async () => {
  const ledger = await startLedger({ cus_a: DEBIT });
  await ledger.approve(openAndPaid('open'));
  await ledger.work();
  await ledger.approve(openAndPaid('paid'));

  await ledger.passDays(6);

  const { differences } = await reconcile(RUN, { environment: ledger.environment });
  expect(differences).toMatchObject([{ kind: 'paid_after_skip', amountMinor: 700 }]);
});

test('a lost ledger collects the rest of a bill, and not the invoice that was taken off it', async () => {
  const lost = await startLedger({ cus_a: SOFT });
  await lost.approve(openAndPaid('open'));
  await lost.work();
  await lost.approve(openAndPaid('paid'));
  await lost.work();
  await lost.stripe.setBehaviour('cus_a', GOOD);
  await lost.clock.advance(2 * DAY_MS);

  const ledger = await lost.another();
  await ledger.approve(openAndPaid('open'));
  await ledger.work();
  await ledger.passDays(1);

  expect(await ledger.paidBy('cus_a')).toEqual([600]);
});
