import { describe, expect, test } from 'vitest';
import { waitUntil } from '../support/wait.js';
import { STRIPE_KEY, billFor, caller, startRig } from './rig.js';

const DECLINED = { payment_method: 'pm_card_chargeDeclined' };
const FAILING_DEBIT = 'pm_usBankAccount_insufficientFunds';

describe('caps', () => {
  test('an exact cap is usable, and one unit more is refused as Keybrake refuses it', async () => {
    const key = await (await startRig()).mint({ daily_usd_cap: 20.99 });
    await key.charge('a', 'cus_0', 1000);
    const over = await key.charge('b', 'cus_1', 1100);
    expect(over.status).toBe(429);
    expect(over.body).toMatchObject({ error: 'spend_cap_exceeded', cap_usd: 20.99, used_usd: 10 });
    expect(over.headers.get('stripe-should-retry')).toBe('false');
    expect((await key.charge('b', 'cus_1', 1099)).outcome).toBe(200);
  });

  test('a daily cap starts afresh each day, and a lifetime cap does not', async () => {
    const rig = await startRig();
    const key = await rig.mint({ daily_usd_cap: 10, lifetime_caps: { usd: 2000 } });
    const nextDay = () =>
      rig.database.query('UPDATE billonce_vault.daily_totals SET day = day - 7');
    await key.charge('a', 'cus_0');
    expect((await key.charge('b', 'cus_1')).body.period).toBe('daily');
    await nextDay();
    expect((await key.charge('b', 'cus_1')).outcome).toBe(200);
    await rig.database.query('DELETE FROM billonce_vault.daily_totals');
    expect((await key.charge('c', 'cus_2')).body.period).toBe('lifetime');
  });

  test('two replicas that check at the same instant cannot both take the last of a cap', async () => {
    const rig = await startRig();
    const key = await rig.mint({ lifetime_caps: { usd: 1000 } });
    const other = caller((await rig.addVault()).url, key.vault_key);
    // This lets both read the totals, and stops them where they would reserve.
    const gate = await rig.database.connect();
    await gate.query('BEGIN; LOCK billonce_vault.reservations IN EXCLUSIVE MODE');
    const answers = Promise.all([key.charge('a', 'cus_0'), other.charge('b', 'cus_1')]);
    const blocked = `SELECT FROM pg_stat_activity
      WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%.admit(%'`;
    await waitUntil(async () => (await rig.database.query(blocked)).rowCount === 2);
    gate.release(true);

    expect((await answers).map(({ outcome }) => outcome)).toContain('spend_cap_exceeded');
    expect(await rig.stripe.payments()).toHaveLength(1);
  });

  test('each currency needs a cap of its own', async () => {
    const key = await (await startRig()).mint({ daily_usd_cap: 100, lifetime_caps: { jpy: 600 } });
    const pay = async (name: string, currency: string) =>
      (await key.charge(name, `cus_${name}`, 500, { currency })).outcome;
    expect(await pay('0', 'eur')).toBe('currency_not_capped');
    expect(await pay('1', 'JPY')).toBe(200);
    expect(await pay('2', 'jpy')).toBe('spend_cap_exceeded');
    expect((await key.create({ ...billFor(3), currency: 'eur' })).outcome).toBe(
      'currency_not_capped',
    );
  });

  test('a limit per customer holds across amounts, and needs a customer', async () => {
    const rig = await startRig();
    const key = await rig.mint({ daily_usd_cap: 100, per_customer_caps: { usd: 1500 } });
    await key.charge('a', 'cus_0', 1000);
    expect((await key.charge('b', 'cus_0', 501)).outcome).toBe('customer_limit_exceeded');
    expect((await key.charge('b', 'cus_0', 500)).outcome).toBe(200);
    expect((await key.charge('c', 'cus_1', 1500)).outcome).toBe(200);
    const anonymous = { amount: 100, currency: 'usd', source: 'tok_visa' };
    expect((await key.post('/v1/charges', 'd', anonymous)).outcome).toBe('customer_limit_exceeded');
  });
});

describe('honest retries, with a cap that fits one payment', () => {
  const tight = { lifetime_caps: { usd: 1000 } };

  test('a replay counts once, whatever the order of its parameters', async () => {
    const key = await (await startRig()).mint(tight);
    const first = await key.charge('a', 'cus_0');
    const reordered =
      'off_session=true&confirm=true&payment_method=pm_card_visa&customer=cus_0&currency=usd&amount=1000';
    const again = await key.send('POST', '/stripe/v1/payment_intents', reordered, {
      'idempotency-key': 'a',
    });
    expect(again.body.id).toBe(first.body.id);
    expect(again.headers.get('idempotent-replayed')).toBe('true');
    expect(await key.spent()).toBe(1000);
  });

  test('a decline frees its share, and its replay frees nothing more', async () => {
    const key = await (await startRig()).mint(tight);
    expect((await key.charge('a', 'cus_0', 1000, DECLINED)).outcome).toBe(402);
    expect((await key.charge('b', 'cus_0')).outcome).toBe(200);
    expect((await key.charge('a', 'cus_0', 1000, DECLINED)).outcome).toBe(402);
    expect(await key.spent()).toBe(1000);
  });

  test("a decline's PaymentIntent is priced, and can be confirmed", async () => {
    const key = await (await startRig()).mint(tight);
    const { id } = (await key.charge('a', 'cus_0', 1000, DECLINED)).body.error.payment_intent;
    expect((await key.confirm(id)).outcome).toBe(200);
    expect(await key.spent()).toBe(1000);
  });

  test.each(['rate_limit', 'lock_timeout'] as const)('a %s frees its share', async (kind) => {
    const rig = await startRig();
    const key = await rig.mint(tight);
    await rig.stripe.addFault({ kind });
    expect((await key.charge('a', 'cus_0')).outcome).toBe(429);
    expect((await key.charge('b', 'cus_0')).outcome).toBe(200);
  });

  const losses = ['drop_request', 'drop_reply', 'html_error', 'empty_json_error'] as const;
  test.each(losses)('after %s the share stays reserved until a resend settles it', async (kind) => {
    const rig = await startRig();
    const key = await rig.mint(tight);
    await rig.stripe.addFault({ kind });
    expect((await key.charge('a', 'cus_0')).outcome).toBe(502);
    expect((await key.charge('b', 'cus_0')).outcome).toBe('duplicate_payment');
    expect((await key.charge('c', 'cus_1')).outcome).toBe('spend_cap_exceeded');

    // This 429 says nothing of the first send.
    await rig.stripe.addFault({ kind: 'rate_limit' });
    expect((await key.charge('a', 'cus_0')).outcome).toBe(429);
    expect(await key.spent()).toBe(1000);

    expect((await key.charge('a', 'cus_0')).outcome).toBe(200);
    expect(await key.spent()).toBe(1000);
    expect(await rig.stripe.payments()).toHaveLength(1);
  });

  test('a lost decline is freed by its replay', async () => {
    const rig = await startRig();
    const key = await rig.mint(tight);
    await rig.stripe.addFault({ kind: 'drop_reply' });
    await key.charge('a', 'cus_0', 1000, DECLINED);
    expect(await key.spent()).toBe(1000);
    await key.charge('a', 'cus_0', 1000, DECLINED);
    expect(await key.spent()).toBe(0);
  });

  test('a timeout says to retry, and does not claim that nothing was sent', async () => {
    const rig = await startRig({ upstreamTimeoutMs: 2000 });
    const key = await rig.mint(tight);
    await rig.stripe.addFault({ kind: 'hold_reply' });
    const answer = await key.charge('a', 'cus_0');
    expect(answer.outcome).toBe(504);
    expect(answer.headers.get('stripe-should-retry')).toBe('true');
    expect(await key.spent()).toBe(1000);
  });
});

describe('evidence that does not free a reservation', () => {
  async function createdUnderGrant() {
    const rig = await startRig();
    const key = await rig.grant([billFor(0)]);
    const id: string = (await key.create(billFor(0))).body.id;
    return { rig, key, id, read: () => key.get(`/v1/payment_intents/${id}`) };
  }

  test('an unchanged status, or a later decline, after an unknown confirm', async () => {
    const { rig, key, id, read } = await createdUnderGrant();
    await rig.stripe.addFault({ kind: 'error_completed_later', delayMs: 3_600_000 });
    await key.confirm(id);
    expect((await read()).body.status).toBe('requires_payment_method');
    expect((await key.confirm(id, 2, DECLINED.payment_method)).outcome).toBe(402);
    expect(await key.spent()).toBe(1000);

    await rig.stripe.advanceClock(3600);
    await read();
    expect((await key.standings())[0]?.payment?.state).toBe('spent');
  });

  test('replays of the create and of an old decline, while a debit is processing', async () => {
    const { rig, key, id } = await createdUnderGrant();
    await rig.stripe.addFault({ kind: 'drop_reply' });
    await key.confirm(id, 1, DECLINED.payment_method);
    expect((await key.confirm(id, 2, FAILING_DEBIT)).body.status).toBe('processing');
    expect((await key.confirm(id, 1, DECLINED.payment_method)).outcome).toBe(402);
    expect((await key.create(billFor(0))).body.status).toBe('requires_payment_method');
    expect(await key.spent()).toBe(1000);
  });

  test('a read that Stripe answered before the confirm, but that arrives after it', async () => {
    const { rig, key, id, read } = await createdUnderGrant();
    await rig.stripe.addFault({ kind: 'hold_reply' });
    const stale = read();
    await waitUntil(() => rig.stripe.heldCount());
    await key.confirm(id, 1, FAILING_DEBIT);
    await rig.stripe.releaseHeld();
    expect((await stale).body.status).toBe('requires_payment_method');
    expect(await key.spent()).toBe(1000);
  });

  test('a decline under a key that Stripe has forgotten since an unknown send', async () => {
    const { rig, key, id } = await createdUnderGrant();
    await rig.stripe.addFault({ kind: 'error_before' });
    await key.confirm(id, 1, DECLINED.payment_method);
    await rig.passHours(25);
    expect((await key.confirm(id, 1, DECLINED.payment_method)).outcome).toBe(402);
    expect(await key.spent()).toBe(1000);
    await key.cancel(id);
    expect(await key.spent()).toBe(0);
  });
});

test('a debit that fails later frees its share once any key sees so', async () => {
  const rig = await startRig();
  const key = await rig.grant([billFor(0)]);
  await rig.stripe.configure({ debitSeconds: 3600 });
  const { id } = await key.pay(billFor(0), FAILING_DEBIT);
  await rig.stripe.advanceClock(3600);
  expect(await key.spent()).toBe(1000);
  await (await rig.reader()).get('/v1/payment_intents');
  expect(await key.spent()).toBe(0);

  const replay = await key.confirm(id, 1, FAILING_DEBIT);
  expect(replay.body.status).toBe('processing');
  expect(replay.headers.get('idempotent-replayed')).toBe('true');
  expect(await key.spent()).toBe(0);
});

test('a PaymentIntent that was changed outside the vault is priced anew when read', async () => {
  const rig = await startRig();
  const key = await rig.grant([billFor(0)]);
  const { id } = (await key.create(billFor(0))).body;
  await caller(rig.stripeUrl, STRIPE_KEY).post(`/v1/payment_intents/${id}`, 'x', { amount: 9000 });
  await key.get(`/v1/payment_intents/${id}`);
  expect((await key.confirm(id)).outcome).toBe('not_in_grant');
});

test('a key that allows repeats still refuses a forgotten key, and the audit flags them', async () => {
  const rig = await startRig();
  const key = await rig.mint({ daily_usd_cap: 100, allow_repeat_payments: true });
  await key.charge('a', 'cus_0');
  expect((await key.charge('b', 'cus_0')).outcome).toBe(200);
  await rig.passHours(25);
  expect((await key.charge('a', 'cus_0')).outcome).toBe('duplicate_payment');
  expect((await rig.admin.listAudit({ only: 'duplicates', limit: 10 })).data).toMatchObject([
    { idempotency_key: 'a', verdict: 'duplicate_payment' },
    { idempotency_key: 'b', verdict: 'allowed' },
  ]);
});

test('if Stripe forgets a key early, the second payment is at least counted', async () => {
  const rig = await startRig();
  const key = await rig.mint();
  await key.charge('a', 'cus_0');
  await rig.stripe.advanceClock(25 * 3600);
  await key.charge('a', 'cus_0');
  expect(await key.spent()).toBe(2000);
});
