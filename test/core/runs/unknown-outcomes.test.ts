import { describe, expect, test } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { billSteps } from '../../../core/collection/steps.js';
import { idempotencyKey } from '../../../core/stripe/idempotency-key.js';
import { RUN, billsFor, startBilling } from '../../support/billing.js';
import { waitUntil } from '../../support/wait.js';

const CREATE = 'payment_intents.create';
const CONFIRM = 'payment_intents.confirm';

/** Each strikes its own customer, often enough to get past the SDK's one resend. */
const FAULTS = {
  'a lost reply': { kind: 'drop_reply', times: 2 },
  'a lost request': { kind: 'drop_request', times: 2 },
  'a reply after the timeout, and 409s meanwhile': { kind: 'slow_reply', delayMs: 4000 },
  'a replayed 500 with a payment behind it': { kind: 'error_after' },
  'a replayed 500 with none': { kind: 'error_before' },
  'a 500 that Stripe completes later': { kind: 'error_completed_later', delayMs: 1500 },
  "a proxy's HTML error": { kind: 'html_error', times: 2 },
  "a proxy's empty JSON": { kind: 'empty_json_error', times: 2 },
  'a rate limit': { kind: 'rate_limit', times: 2 },
  'a lock timeout': { kind: 'lock_timeout', times: 2 },
};

test.each([CREATE, CONFIRM])(
  'every unclear answer to %s settles itself as one charge',
  async (operation) => {
    const faults = Object.values(FAULTS);
    const rows = billsFor(faults.length);
    const billing = await startBilling({
      customers: rows.length,
      env: { BILLONCE_STRIPE_TIMEOUT: '2s' },
    });
    for (const [place, fault] of faults.entries()) {
      await billing.stripe.addFault({ ...fault, operation, customer: `cus_${place}` });
    }

    await billing.start(rows, { batched: true });
    const status = await billing.until(({ state }) => state === 'finished');

    expect(status).toMatchObject({
      counts: { paid: rows.length },
      reconciliation: { remaining: 0 },
    });
    await billing.stripe.advanceClock(3600);
    await billing.expectCharged(rows);
    const fired = Object.keys((await billing.stripe.stats()).faultsByKind);
    expect(fired.sort()).toEqual(faults.map(({ kind }) => kind).sort());
    const { rows: moves } = await billing.database.query(
      'SELECT DISTINCT to_status FROM billonce.bill_history ORDER BY 1',
    );
    expect(moves).toEqual([{ to_status: 'paid' }, { to_status: 'unknown' }]);
    if (operation === CONFIRM)
      expect(await billing.stripe.paymentIntents()).toHaveLength(rows.length);
  },
);

/** An approved run with no worker, whose steps the test takes by hand. */
async function byHand(customers) {
  const billing = await startBilling({ customers, worker: false });
  await billing.start(billsFor(customers.length ?? customers), { batched: true });
  await billing.database.query('UPDATE billonce.runs SET verified_in = billonce.database_epoch()');
  const books = await billing.connections.context();
  return { billing, books, steps: billSteps(books) };
}

/** How to leave a bill in each state that the ledger can hold between two writes. */
const STATES = {
  approved: () => undefined,
  claimed: ({ books }, ticket) => books.bills.claim(ticket),
  'created, but its id not stored': async ({ billing, steps }, ticket) => {
    await billing.stripe.addFault({
      kind: 'drop_reply',
      operation: CREATE,
      times: 2,
      customer: ticket.customer,
    });
    await expect(steps.reserve(ticket)).rejects.toThrow();
  },
  'its id stored': ({ steps }, ticket) => steps.reserve(ticket),
  'committed, but never sent': async ({ books, steps }, ticket) => {
    await steps.reserve(ticket);
    await books.bills.commitAttempt(ticket);
  },
  'charged, but not recorded': async ({ steps }, ticket) => {
    await steps.reserve(ticket);
    await steps.charge(ticket);
  },
  'given up on after a replayed 500': async ({ billing, steps }, ticket) => {
    await billing.stripe.addFault({
      kind: 'error_before',
      operation: CONFIRM,
      customer: ticket.customer,
    });
    await collectBill(steps, ticket).catch(() => collectBill(steps, ticket));
    expect(await billing.bill(ticket.customer)).toMatchObject({ status: 'unknown', attempt: 2 });
  },
  'declined, and due again': async ({ billing, steps }, ticket) => {
    await billing.stripe.setBehaviour(ticket.customer, 'pm_card_chargeDeclined');
    expect((await collectBill(steps, ticket)).status).toBe('retrying');
    await billing.stripe.setBehaviour(ticket.customer, 'pm_card_visa');
  },
  'waiting for a payment method that has now come': async ({ billing, steps }, ticket) => {
    await billing.stripe.setBehaviour(ticket.customer, 'pm_card_chargeDeclinedExpiredCard');
    expect((await collectBill(steps, ticket)).status).toBe('needs_customer');
    await billing.stripe.setDefaultPaymentMethod(ticket.customer, 'pm_card_visa');
  },
  'a debit in flight': async ({ billing, steps }, ticket) => {
    await billing.stripe.setDefaultPaymentMethod(ticket.customer, 'pm_usBankAccount_success');
    await billing.database.query('UPDATE billonce.bills SET payment_method = NULL WHERE key = $1', [
      ticket.key,
    ]);
    expect((await collectBill(steps, ticket)).status).toBe('processing');
  },
  paid: ({ steps }, ticket) => collectBill(steps, ticket),
};

test.each([
  ['at once', 0],
  ['days later, when Stripe has forgotten its keys', 5],
])('a bill resumes from every stored state %s', async (_, days) => {
  const leavers = Object.values(STATES);
  const hands = await byHand(leavers.length);
  const { billing } = hands;
  await billing.stripe.configure({ debitSeconds: 1 });
  await Promise.all(
    leavers.map(async (leave, place) => leave(hands, await billing.bill(`cus_${place}`))),
  );

  await billing.stripe.advanceClock(days * 86_400 + 2);
  await billing.database.query(
    `UPDATE billonce.attempts SET committed_at = committed_at - $1 * interval '1 day'`,
    [days],
  );
  await billing.database.query('UPDATE billonce.bills SET due_at = now() WHERE due_at IS NOT NULL');
  await billing.startWorker();

  expect((await billing.until(({ state }) => state === 'finished')).counts).toEqual({
    paid: leavers.length,
  });
  await billing.expectCharged(billsFor(leavers.length));
});

describe('while an attempt is unknown', () => {
  /** Stripe has answered 500, and will carry the charge out in an hour unless it is cancelled first. */
  async function inDoubt() {
    const hands = await byHand(1);
    const ticket = await hands.billing.bill('cus_0');
    await hands.billing.stripe.addFault({
      kind: 'error_completed_later',
      operation: CONFIRM,
      delayMs: 3_600_000,
    });
    await hands.steps.reserve(ticket);
    await hands.steps.charge(ticket).catch(() => undefined);
    return hands.billing;
  }
  const corrected = [{ ...billsFor(1)[0], amount_minor: '700' }];

  test('a correction waits until the old PaymentIntent is seen cancelled', async () => {
    const billing = await inDoubt();
    await billing.start(corrected);
    expect(await billing.bill('cus_0')).toMatchObject({
      status: 'unknown',
      terms: { amountMinor: 1000 },
    });

    await billing.startWorker();
    await billing.wait();

    await billing.stripe.advanceClock(7200);
    await billing.expectCharged(corrected);
  });

  test('a correction that Stripe overtakes is held, and nothing more is charged', async () => {
    const billing = await inDoubt();
    await billing.start(corrected);
    await billing.stripe.advanceClock(7200);

    await billing.startWorker();

    expect(await billing.wait()).toMatchObject({
      counts: { paid: 1, held: 1 },
      totals: { usd: { paid: 1000, held: 0 } },
    });
    await billing.expectCharged(billsFor(1));
  });

  test('a cancel does not call the bill cancelled on a guess', async () => {
    const billing = await inDoubt();
    await billing.stripe.addFault({
      kind: 'unavailable',
      operation: 'payment_intents.cancel',
      probability: 1,
    });
    await billing.command('cancel');
    await billing.startWorker();
    await waitUntil(async () => (await billing.bill('cus_0')).faults > 0);
    expect((await billing.status()).counts).toEqual({ unknown: 1 });

    await billing.stripe.advanceClock(7200);

    expect((await billing.until(({ counts }) => !counts.unknown)).counts).toEqual({ paid: 1 });
  });

  test('a paused run does not send an attempt that may never have left', async () => {
    const { billing, books, steps } = await byHand(1);
    const ticket = await billing.bill('cus_0');
    await steps.reserve(ticket);
    await books.bills.commitAttempt(ticket);
    await billing.command('pause');

    expect(await steps.charge(ticket)).toMatchObject({ kind: 'idle' });
    await billing.expectCharged([]);
  });
});

test('create, confirm and cancel each have their own key, and a write with none is refused', async () => {
  const { billing, books, steps } = await byHand([
    { id: 'cus_0', paymentMethod: 'pm_card_chargeDeclined' },
  ]);
  const { key } = await billing.bill('cus_0');
  await collectBill(steps, { key, attempt: 1 });
  const { paymentIntent } = await billing.bill('cus_0');

  const keyless = await books.gateway.write(
    { grantId: `monthly:${RUN.period}` },
    idempotencyKey(key, 'cancel', 1),
    (stripe) => stripe.paymentIntents.cancel(paymentIntent),
  );
  expect(keyless.kind).toBe('unknown');
  await billing.command('cancel');
  await billing.startWorker();
  await billing.wait();

  const keys = (await billing.stripe.requests()).map((sent) => sent.idempotencyKey).filter(Boolean);
  expect(keys).toEqual([
    `${key}:create:1`,
    `${key}:confirm:${paymentIntent}:1`,
    `${key}:cancel:${paymentIntent}:2:0`,
  ]);
});
