import { expect, test } from 'vitest';
import {
  ESCAPES,
  FEBRUARY,
  JANUARY,
  NEEDS_AUTHENTICATION,
  NO_FUNDS,
  UNPRINTABLE,
  invoice,
  row,
  startLedger,
} from './rig.js';

test('the story runs from the source row to the refund', async () => {
  const ledger = await startLedger([
    { id: 'cus_a', email: 'a@example.com', paymentMethod: NO_FUNDS },
  ]);
  const plan = await ledger.run([invoice('A@example.com', '49.99', 'INV-7')]);
  await ledger.stripe.setDefaultPaymentMethod('cus_a', 'pm_card_visa');
  await ledger.query(
    `INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
     SELECT key, 'retried', 'support', $1 FROM billonce.bills`,
    `new card${ESCAPES}`,
  );
  await ledger.query('UPDATE billonce.bills SET due_at = now()');
  await ledger.collect();
  await ledger.query(
    `INSERT INTO billonce.refunds (key, run_id, bill_key, part, payment_intent, amount_minor,
       currency, reason, requested_by, due_at)
     SELECT key, run_id, key, 0, payment_intent, amount_minor, currency, 'goodwill', 'finance', now()
     FROM billonce.bills`,
  );
  const [intent] = await ledger.stripe.paymentIntents();

  const [text, json] = await Promise.all([
    ledger.cli(['show', ' a@EXAMPLE.com']),
    ledger.cli(['show', 'cus_a', '--json']),
  ]);

  const story = [
    'cus_a, monthly 2024-01: 49.99 USD, paid',
    'INV-7',
    'planned by test: 49.99 USD',
    'line 1 of .*, as "A@example.com"',
    `plan ${plan.id} approved by approver`,
    `attempt 1, declined: insufficient_funds\\s+${intent.id}, pm_\\w+, ch_\\w+, req_`,
    'unknown -> retrying',
    'retried by support: new card',
    'attempt 2, succeeded',
    'unknown -> paid',
    'refund of 49.99 USD asked for by finance: goodwill\\s+waiting',
  ];
  expect(text.stdout).toMatch(new RegExp(story.join('[^]*')));
  expect(text.stdout + json.stdout).not.toMatch(UNPRINTABLE);
  const [bill] = JSON.parse(json.stdout).bills;
  expect(bill.timeline.filter(({ kind }) => kind === 'attempt')).toMatchObject([
    { outcome: 'declined', paymentIntent: intent.id },
    { outcome: 'succeeded', paymentIntent: intent.id },
  ]);
});

test('it names the PaymentIntent that the customer must authenticate', async () => {
  const ledger = await startLedger([{ id: 'cus_a', paymentMethod: NEEDS_AUTHENTICATION }]);
  await ledger.run([row('cus_a', '10.00')]);
  const [{ id }] = await ledger.stripe.paymentIntents();

  expect((await ledger.cli(['show', 'cus_a'])).stdout).toContain(`have your app confirm ${id}`);
});

test('it tells every period, and rows that were set aside, unless narrowed', async () => {
  const ledger = await startLedger(2);
  await ledger.run([
    row('cus_0', '10.00'),
    row('cus_1', '5.00'),
    invoice('cus_nobody', '7.00', 'INV-1'),
  ]);
  await ledger.run([row('cus_0', '12.00'), row('cus_1', '5.00')]);
  await ledger.start([row('cus_0', '11.00'), row('cus_1', '5.50')], { period: FEBRUARY });
  const show = async (...args) =>
    JSON.parse((await ledger.cli(['show', ...args, '--json'])).stdout).bills.map((bill) => [
      bill.period,
      bill.status,
      bill.timeline.filter(({ kind }) => kind === 'planned').map((entry) => entry.amountMinor),
    ]);

  expect(await show('cus_0')).toEqual([
    [JANUARY, 'paid', [1000]],
    [JANUARY, 'held', [200]],
    [FEBRUARY, 'pending', [1100]],
  ]);
  expect(await show('cus_0', '--period', '2024-2')).toHaveLength(1);
  expect(await show('cus_nobody')).toEqual([[JANUARY, 'held', [700]]]);
  expect(await ledger.cli(['show', 'cus_0', '--series', 'usage'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no approved bill for "cus_0" in usage'),
  });
});
