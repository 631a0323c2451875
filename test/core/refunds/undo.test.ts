import { expect, test } from 'vitest';
import { refundGrantId } from '../../../core/domain/refund.js';
import { refreshPayment, refreshReversals } from '../../../core/reconciliation/refresh-bill.js';
import { stopRefunds } from '../../../core/refunds/refund.js';
import { requireRun } from '../../../core/runs/run-status.js';
import { wakeRun } from '../../../core/runs/workflow.js';
import { REFUND_KEY_METADATA } from '../../../vault/protocol.js';
import { RUN } from '../../support/billing.js';
import { directStripe } from '../../support/direct-stripe.js';
import { waitUntil } from '../../support/wait.js';
import { BY, PAST_EVERY_KEY, cards, startRefunding } from './rig.js';

const DECLINES = 'pm_card_visa_chargeDeclinedInsufficientFunds';

test('undoing a half-finished run refunds exactly the paid rows, and a rerun bills each row once', async () => {
  const rig = await startRefunding(cards(8), {
    env: { BILLONCE_STRIPE_CONCURRENCY: '2', BILLONCE_PAGE_SIZE: '3' },
  });
  // Two charges have gone through at Stripe, and the ledger has heard of neither.
  await rig.stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.confirm', times: 8 });
  await rig.start(rig.rows, { batched: true });
  await rig.held(2);
  await rig.ask();
  await rig.stripe.clearFaults();
  await rig.workflow().result();
  await rig.refundWorkflow().result();

  const paid = (await rig.stripe.payments()).map(({ customer, amount }) => `${customer} ${amount}`);
  expect(paid.length).toBeGreaterThanOrEqual(2);
  expect(paid.length).toBeLessThan(8);
  await rig.expectRefunded(...paid);
  expect((await rig.status()).counts).toEqual({
    refunded: paid.length,
    cancelled: 8 - paid.length,
  });
  expect((await rig.connections.vault.getGrant(refundGrantId(RUN))).open).toBe(false);

  await rig.stripe.advanceClock(PAST_EVERY_KEY);
  expect((await rig.charge()).counts).toEqual({ refunded: paid.length, paid: 8 });
  const undone = rig.rows.filter((row) => paid.includes(`${row.customer} ${row.amount_minor}`));
  await rig.expectCharged([...rig.rows, ...undone]);
  await rig.expectRefunded(...paid);
});

test('the command previews, refunds once however often it is typed, and spares the other bills', async () => {
  const rig = await startRefunding([...cards(3), DECLINES]);
  await rig.charge();
  const refund = (...args) => rig.cli(['refund', RUN.period, ...args]);

  const unasked = await refund();
  expect(unasked.exitCode).toBe(2);
  expect(unasked.stderr).toMatch(/Refund +3 +30\.03 USD[^]*Stop collecting +1 +10\.03 USD/);
  expect((await rig.status()).state).toBe('active');

  const partial = ['cus_0', '--amount', '2.50', '--yes', '--json'];
  for (const { exitCode, stdout } of await Promise.all([refund(...partial), refund(...partial)])) {
    expect(exitCode).toBe(0);
    expect(JSON.parse(stdout).totals).toEqual({ usd: { succeeded: 250 } });
  }
  await rig.stripe.advanceClock(PAST_EVERY_KEY);
  await rig.refund(['cus_0'], { amount: '2.5' });
  await rig.expectRefunded('cus_0 250');
  expect(await rig.bill('cus_0')).toMatchObject({ status: 'paid', refundedMinor: 250 });

  for (const [customers, request, message] of [
    [['cus_0'], { amount: '3' }, '--part 2'],
    [['cus_0'], { amount: '7.51', part: 2 }, 'more than the 7.50 USD'],
    [['cus_1'], { amount: '0' }, 'above zero'],
    [['cus_1'], { amount: '1.005' }, '--amount'],
    [['cus_1'], { part: 2 }, 'needs --amount'],
    [['cus_3'], { amount: '1' }, 'is retrying'],
    [[], { amount: '1' }, 'exactly one customer'],
    [['cus_1', 'cus_typo'], {}, 'no bill'],
    [[''], {}, 'no bill'],
  ]) {
    await expect(rig.ask(customers, request)).rejects.toThrow(message);
  }
  await rig.refund(['cus_0'], { amount: '2.50', part: 2 });
  const whole = await refund('cus_0', 'cus_3', '--yes', '--reason', 'billed in error');
  expect(whole.exitCode).toBe(0);
  expect(whole.stdout).toMatch(/succeeded +1 +5\.00 USD/);
  await rig.expectRefunded('cus_0 250', 'cus_0 250', 'cus_0 500');

  const unpaid = await rig.bill('cus_3');
  expect(unpaid.closing ?? unpaid).toMatchObject({ status: 'skipped', reason: 'billed in error' });
  await rig.workflow().result();
  await rig.stripe.setBehaviour('cus_3', 'pm_card_visa');
  expect((await rig.charge()).counts).toEqual({ refunded: 1, paid: 2, skipped: 1 });
  await rig.expectCharged(rig.rows.slice(0, 3));
});

test('debits, disputes, refunds made elsewhere, and refunds that are slow or fail', async () => {
  const methods = [
    'pm_usBankAccount_success',
    'pm_usBankAccount_insufficientFunds',
    ...cards(3),
    'pm_card_pendingRefund',
    'pm_card_refundFail',
  ];
  const rig = await startRefunding(methods, { env: { BILLONCE_POLL_INTERVAL: '2s' } });
  await rig.charge();
  const [books, elsewhere] = [await rig.connections.context(), directStripe(rig).refunds];
  const bills = await Promise.all(rig.rows.map(({ customer }) => rig.bill(customer)));
  await rig.stripe.dispute(bills[2].paymentIntent);
  await elsewhere.create({ payment_intent: bills[3].paymentIntent, amount: 300 });
  await elsewhere.create({ payment_intent: bills[4].paymentIntent });

  await rig.refund();
  const atOnce = ['cus_3 300', 'cus_3 703', 'cus_4 1004', 'cus_5 1005'];
  await rig.expectRefunded(...atOnce, 'cus_6 1006');
  expect((await rig.report()).counts).toMatchObject({ waiting: 2, pending: 1, succeeded: 2 });
  expect((await rig.bill('cus_2')).status).toBe('disputed');
  expect(await rig.stripe.requests({ operation: 'refunds.create' })).toHaveLength(2 + 3);

  // What the reader of Stripe's events does on hearing of each change.
  await rig.stripe.advanceClock(5 * 86_400);
  await refreshReversals(books, bills[6].key);
  for (const { key } of bills.slice(0, 2)) await refreshPayment(books, key);
  await wakeRun(rig.temporal, rig.connections.settings, RUN);
  await waitUntil(async () => (await rig.bill('cus_0')).status === 'refunded');
  await rig.stripe.advanceClock(86_400);
  await rig.refundWorkflow().result();
  await rig.expectRefunded(...atOnce, 'cus_0 1000');

  const shown = await rig.cli(['refund', RUN.period, '--status']);
  expect(shown.exitCode).toBe(3);
  expect(shown.stdout).toMatch(/cus_6 +failed[^]*cus_1 +dropped/);
  expect((await rig.bill('cus_6')).status).toBe('paid');
  expect((await rig.refund()).personNeeded).toBe(false);
  await rig.expectRefunded(...atOnce, 'cus_0 1000', 'cus_6 1006');
  expect((await rig.status()).counts).toEqual({ refunded: 5, cancelled: 1, disputed: 1 });
});

test('the refund key can refund nothing else, and a stop holds until the refund is asked for again', async () => {
  const rig = await startRefunding(cards(3));
  await rig.charge();
  await rig.workflow().result();
  await rig.stopWorkers();
  await rig.ask(['cus_0'], { amount: '4' });
  await rig.ask(['cus_1']);

  const { vault } = rig.connections;
  const { vault_key } = await vault.mintGrantKey(refundGrantId(RUN));
  const { data } = await vault.listGrantBills(refundGrantId(RUN), { limit: 10 });
  const { key, payment_intent } = data.find(({ customer }) => customer === 'cus_0');
  const approved = { payment_intent, amount: '400', [`metadata[${REFUND_KEY_METADATA}]`]: key };
  const refusalOf = async (path, form) => {
    const { headers } = await fetch(`${rig.environment.BILLONCE_VAULT_URL}/v1/${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${vault_key}`, 'idempotency-key': 'by-hand' },
      body: new URLSearchParams(form),
    });
    return headers.get('billonce-refusal');
  };
  const other = (await rig.bill('cus_2')).paymentIntent;
  expect(await refusalOf('refunds', { ...approved, amount: '401' })).toBe('not_in_grant');
  expect(await refusalOf('refunds', { ...approved, payment_intent: other })).toBe('not_in_grant');
  expect(await refusalOf('payment_intents', { amount: '400' })).toBe('endpoint_not_allowed');

  expect(await stopRefunds(rig.connections, await requireRun(rig.database, RUN), BY)).toBe(2);
  expect(await refusalOf('refunds', approved)).toBe('key_revoked');
  await rig.startWorker();
  await rig.refund(['cus_1']);
  await rig.refundWorkflow().result();
  expect((await rig.report()).counts).toEqual({ succeeded: 1, stopped: 1 });
  await rig.expectRefunded('cus_1 1001');
});
