import { describe, expect, test } from 'vitest';
import { nextPeriod, periodAt, previousPeriod } from '../../core/domain/period.js';
import { VaultClient } from '../../vault/client.js';
import { createTestDatabase } from '../support/database.js';
import { ADMIN_TOKEN, WORKER_TOKEN, billFor, caller, inDays, startRig } from './rig.js';

const DECLINED = 'pm_card_chargeDeclined';
const payments = { kind: 'payments', expires_at: inDays(30) } as const;

describe('a key with a grant', () => {
  test('pays each bill once, and nothing else', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0), billFor(1, 2005)]);
    const { id, outcome } = await key.pay(billFor(0));
    expect(outcome).toBe(200);

    const second = await key.create(billFor(0), 'again');
    expect((await key.confirm(second.body.id)).outcome).toBe('duplicate_payment');
    const oneStep = { confirm: true, payment_method: 'pm_card_visa', off_session: true };
    expect((await key.create(billFor(0), 'one-step', oneStep)).outcome).toBe('duplicate_payment');
    const changes = [{ amount: 2004 }, { customer: 'cus_2' }, { currency: 'eur' }, { key: 'x' }];
    for (const change of changes) {
      expect((await key.create({ ...billFor(1, 2005), ...change })).outcome).toBe('not_in_grant');
    }
    expect((await key.charge('no-bill-key', 'cus_1', 2005)).outcome).toBe('not_in_grant');

    expect(await rig.stripe.payments()).toMatchObject([{ customer: 'cus_0', amount: 1000 }]);
    expect(await rig.worker.getGrant(key.id)).toMatchObject({
      open: true,
      caps: { usd: 3305 },
      spent: { usd: 1000 },
    });
    expect(await key.standings()).toEqual([
      { ...billFor(0), payment: { payment_intent: id, state: 'spent' } },
      { ...billFor(1, 2005), payment: null },
    ]);
  });

  test('lets one of many PaymentIntents through when all are confirmed at once', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0), billFor(1, 100_000)]);
    const made = await Promise.all([1, 2, 3, 4, 5].map((n) => key.create(billFor(0), `c${n}`)));
    const answers = await Promise.all(made.map(({ body }) => key.confirm(body.id)));
    expect(answers.filter(({ outcome }) => outcome === 'duplicate_payment')).toHaveLength(4);
    expect(await rig.stripe.payments()).toHaveLength(1);
  });

  test('refuses a PaymentIntent for an amount that has since been replaced or withdrawn', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0), billFor(1)]);
    const made = await Promise.all([key.create(billFor(0)), key.create(billFor(1))]);
    await rig.admin.putGrantBills(key.id, [billFor(0, 700)]);
    await rig.worker.withdrawGrantBills(key.id, ['bill1', 'unheard-of']);
    for (const { body } of made) expect((await key.confirm(body.id)).outcome).toBe('not_in_grant');
    expect((await rig.worker.getGrant(key.id))?.caps).toEqual({ usd: 770 });
  });

  test('may always confirm the PaymentIntent that holds the reservation', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0)]);
    const { body } = await key.create(billFor(0));
    await rig.stripe.addFault({ kind: 'error_before' });
    expect((await key.confirm(body.id)).outcome).toBe(500);
    await rig.admin.putGrantBills(key.id, [billFor(0, 700)]);
    await rig.passHours(25);

    expect((await key.confirm(body.id, 2)).outcome).toBe(200);
    expect((await key.confirm(body.id, 3)).body.error.code).toBe('payment_intent_unexpected_state');
    expect(await key.spent()).toBe(1000);
  });

  test('keeps a withdrawn bill under the cap while it has a payment', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0), billFor(1)]);
    await key.pay(billFor(0));
    await rig.worker.withdrawGrantBills(key.id, ['bill0']);
    expect((await key.create(billFor(0), 'anew')).outcome).toBe('not_in_grant');
    expect((await key.pay(billFor(1))).outcome).toBe(200);
  });

  test('pays a corrected bill once the old PaymentIntent is cancelled, through any key', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0)]);
    const old = (await key.create(billFor(0))).body.id;
    await rig.stripe.addFault({ kind: 'drop_request' });
    await key.confirm(old);
    await rig.admin.putGrantBills(key.id, [billFor(0, 700)]);
    const corrected = (await key.create(billFor(0, 700), 'corrected')).body.id;
    expect((await key.confirm(corrected)).outcome).toBe('duplicate_payment');

    await (await rig.reader()).cancel(old);
    expect((await key.confirm(corrected)).outcome).toBe(200);
    expect((await key.confirm(old, 2)).body.error.payment_intent.status).toBe('canceled');
    expect(await key.spent()).toBe(700);
  });

  test('counts what the customer paid by themselves', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0)]);
    const { id } = await key.pay(billFor(0), DECLINED);
    await rig.stripe.payAsCustomer(id);
    await key.get(`/v1/payment_intents/${id}`);
    expect((await key.standings())[0]?.payment).toEqual({ payment_intent: id, state: 'spent' });
  });
});

describe("with the vault's database lost", () => {
  test.each(['before', 'after'])('a list seen %s the grant marks bills as paid', async (when) => {
    const rig = await startRig();
    const bills = [billFor(0), billFor(1)];
    const before = await rig.grant(bills);
    await before.pay(billFor(0));
    const unconfirmed = (await before.create(billFor(1))).body.id;

    const { url } = await rig.addVault({ databaseUrl: await createTestDatabase() });
    const admin = new VaultClient(url, ADMIN_TOKEN);
    const reader = caller(url, (await admin.mintReaderKey()).vault_key);
    const look = async () => {
      await reader.get('/v1/payment_intents?customer=cus_0');
      await reader.get('/v1/charges');
    };
    if (when === 'before') await look();
    await admin.openGrant(before.id, payments);
    await admin.putGrantBills(before.id, bills);
    if (when === 'after') await look();
    const key = caller(url, (await admin.mintGrantKey(before.id)).vault_key);

    const again = await key.create(billFor(0), 'again');
    expect((await key.confirm(again.body.id)).outcome).toBe('duplicate_payment');
    expect((await key.confirm(unconfirmed)).outcome).toBe('payment_intent_not_priced');
    await reader.get(`/v1/payment_intents/${unconfirmed}`);
    expect((await key.confirm(unconfirmed)).outcome).toBe(200);
    expect((await admin.getGrant(before.id))?.spent).toEqual({ usd: 2000 });
    expect(await rig.stripe.payments()).toHaveLength(2);
  });
});

describe('opening and closing', () => {
  test('every worker on every replica is given the same key', async () => {
    const rig = await startRig();
    const other = new VaultClient((await rig.addVault()).url, WORKER_TOKEN);
    await rig.admin.openGrant('g', payments);
    const clients = [rig.worker, other, rig.admin, other];
    const keys = await Promise.all(clients.map((client) => client.mintGrantKey('g')));
    expect(new Set(keys.map((key) => key.vault_key)).size).toBe(1);
    const readers = await Promise.all(clients.map((client) => client.mintReaderKey()));
    expect(new Set(readers.map((key) => key.vault_key)).size).toBe(1);

    const later = inDays(60);
    await rig.admin.openGrant('g', { ...payments, expires_at: later });
    await rig.admin.openGrant('g', payments);
    expect(await other.mintGrantKey('g')).toEqual({ ...keys[0], expires_at: later });
  });

  test('only the admin reopens, with a new key and the spend carried over', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0), billFor(1)]);
    await key.pay(billFor(0));
    await rig.worker.closeGrant(key.id);
    expect((await key.create(billFor(1))).outcome).toBe('key_revoked');
    await expect(rig.worker.mintGrantKey(key.id)).rejects.toMatchObject({ code: 'grant_closed' });
    await expect(rig.worker.openGrant(key.id, payments)).rejects.toMatchObject({ status: 403 });

    const reopened = await rig.grant([billFor(0)]);
    expect((await key.create(billFor(1))).outcome).toBe('key_revoked');
    const again = await reopened.create(billFor(0), 'again');
    expect((await reopened.confirm(again.body.id)).outcome).toBe('duplicate_payment');
    expect((await reopened.pay(billFor(1))).outcome).toBe(200);
    expect(await reopened.spent()).toBe(2000);
  });

  test('a grant can be closed before it exists, or by revoking its key', async () => {
    const rig = await startRig();
    expect(await rig.worker.getGrant('early')).toBeUndefined();
    expect(await rig.worker.closeGrant('early')).toMatchObject({ open: false, caps: {} });
    const key = await rig.grant([billFor(0)]);
    await rig.admin.revokeKey(key.key_id);
    for (const id of ['early', key.id, 'missing']) {
      await expect(rig.worker.mintGrantKey(id)).rejects.toMatchObject({ code: 'grant_closed' });
    }
  });

  test('an expired grant mints nothing, and its key stays dead when it is reopened', async () => {
    const rig = await startRig();
    const key = await rig.grant([billFor(0)], 'g');
    expect((await key.create(billFor(0))).outcome).toBe(200);
    for (const table of ['grants', 'keys']) {
      await rig.database.query(
        `UPDATE billonce_vault.${table} SET expires_at = expires_at - interval '31 days'`,
      );
    }
    expect((await key.create(billFor(0))).outcome).toBe('key_expired');
    await expect(rig.worker.mintGrantKey('g')).rejects.toMatchObject({ code: 'grant_closed' });
    await rig.grant([billFor(0)], 'g');
    expect((await key.create(billFor(0))).status).toBe(401);
  });

  test('the reader key reads and cancels, but cannot charge or refund', async () => {
    const rig = await startRig();
    const { body } = await (await rig.grant([billFor(0)])).create(billFor(0));
    const reader = await rig.reader();
    for (const path of ['account', 'customers/cus_0', 'events?limit=3', 'disputes', 'refunds']) {
      expect((await reader.get(`/v1/${path}`)).outcome).toBe(200);
    }
    expect((await reader.create(billFor(0))).outcome).toBe('endpoint_not_allowed');
    expect((await reader.confirm(body.id)).outcome).toBe('endpoint_not_allowed');
    expect((await reader.post('/v1/refunds', 'r')).outcome).toBe('endpoint_not_allowed');
    expect((await reader.cancel(body.id)).body.status).toBe('canceled');
  });

  test('a reader key, even one stored earlier, reads the balance and cannot pay it out', async () => {
    const rig = await startRig();
    const reader = await rig.reader();
    await rig.database.query(
      `UPDATE billonce_vault.keys SET allowed_endpoints = '{GET /v1/events}'`,
    );
    for (const path of ['balance', 'balance_transactions?expand[0]=data.source', 'payouts']) {
      expect((await reader.get(`/v1/${path}`)).outcome).toBe(200);
    }
    expect((await reader.post('/v1/payouts', 'p')).outcome).toBe('endpoint_not_allowed');
  });

  test('the reader key may mark a skip on a PaymentIntent, and change nothing else', async () => {
    const rig = await startRig();
    const { body } = await (await rig.grant([billFor(0)])).create(billFor(0));
    const reader = await rig.reader();
    const update = async (name, value) =>
      (await reader.post(`/v1/payment_intents/${body.id}`, `${name}=${value}`, { [name]: value }))
        .outcome;

    for (const name of ['description', 'receipt_email', 'metadata[billonce_key]', 'metadata']) {
      expect(await update(name, 'a@example.com')).toBe('parameter_not_allowed');
    }
    expect(await update('metadata[billonce_skipped]', '')).toBe('parameter_not_allowed');
    expect(await update('metadata[billonce_skipped]', 'all')).toBe(200);
  });
});

describe('bills', () => {
  test('are added in pages, again without effect, and listed in key order', async () => {
    const rig = await startRig();
    const page = Array.from({ length: 10_000 }, (_, index) => billFor(index, 100));
    const { id } = await rig.grant(page);
    await rig.admin.putGrantBills(id, page);
    await rig.admin.putGrantBills(id, [{ ...billFor(1, 999), currency: 'eur' }]);
    expect((await rig.admin.getGrant(id))?.caps).toEqual({ usd: 1_099_890, eur: 1098 });
    expect(await rig.worker.listGrantBills(id, { startingAfter: 'bill1', limit: 2 })).toMatchObject(
      {
        data: [{ key: 'bill10' }, { key: 'bill100' }],
        has_more: true,
      },
    );
  });

  test('are refused whole when one is wrong, or past a limit', async () => {
    const rig = await startRig();
    const { id, standings } = await rig.grant([billFor(0)]);
    const wrongPages = [
      [billFor(1), billFor(2, 10.5)],
      [billFor(1), billFor(1, 2000)],
      [{ ...billFor(1), payment_intent: 'pi_1' }],
      Array.from({ length: 10_001 }, (_, index) => billFor(index)),
    ];
    for (const page of wrongPages) {
      await expect(rig.admin.putGrantBills(id, page)).rejects.toMatchObject({ status: 400 });
    }
    await rig.database.query('UPDATE billonce_vault.grants SET bill_count = 999999');
    await expect(rig.admin.putGrantBills(id, [billFor(1), billFor(2)])).rejects.toMatchObject({
      code: 'limit_exceeded',
    });
    expect(await standings()).toHaveLength(1);
  });
});

describe("the worker's token", () => {
  const thisMonth = `monthly:${new Date().toISOString().slice(0, 7)}`;
  const forbidden = { status: 403, code: 'forbidden' };

  test('cannot open or widen a grant without a ceiling', async () => {
    const rig = await startRig();
    await expect(rig.worker.openGrant(thisMonth, payments)).rejects.toMatchObject(forbidden);
    await expect(rig.worker.putCeiling('monthly', { caps: {} })).rejects.toMatchObject(forbidden);
    await rig.grant([billFor(0)], thisMonth);
    await expect(rig.worker.putGrantBills(thisMonth, [billFor(1)])).rejects.toMatchObject(
      forbidden,
    );
  });

  test('fills a grant up to its ceiling', async () => {
    const { admin, worker, vault } = await startRig();
    await admin.putCeiling('monthly', { caps: { usd: 2000 } });
    await worker.openGrant(thisMonth, payments);
    await worker.openGrant(thisMonth, payments);
    await worker.putGrantBills(thisMonth, [billFor(0), billFor(1)]);
    for (const bill of [billFor(2, 1), { ...billFor(2), currency: 'eur' }]) {
      await expect(worker.putGrantBills(thisMonth, [bill])).rejects.toMatchObject({
        code: 'ceiling_exceeded',
      });
    }

    await caller(vault.url, (await worker.mintGrantKey(thisMonth)).vault_key).pay(billFor(0));
    await worker.putGrantBills(thisMonth, [billFor(0)]);
    await expect(worker.putGrantBills(thisMonth, [billFor(0, 1)])).rejects.toMatchObject(forbidden);
    await worker.withdrawGrantBills(thisMonth, ['bill0']);
    await expect(worker.putGrantBills(thisMonth, [billFor(2)])).rejects.toMatchObject({
      code: 'ceiling_exceeded',
    });

    await admin.deleteCeiling('monthly');
    await expect(worker.putGrantBills(thisMonth, [billFor(1)])).rejects.toMatchObject(forbidden);
  });

  test.each([
    ['month', 3],
    ['week', 3],
    ['day', 7],
  ])('spends a ceiling for each %s only, from %i back to one ahead', async (length, back) => {
    const { admin, worker } = await startRig();
    const period_length = length === 'month' ? undefined : length;
    await admin.putCeiling('rent', { caps: { usd: 1000 }, period_length });
    const open = (period) =>
      worker.openGrant(`rent:${period}`, { ...payments, series: 'rent', period });
    const now = periodAt(Date.now(), length);
    const oldest = Array.from({ length: back }).reduce(previousPeriod, now);

    for (const [index, period] of [oldest, now, nextPeriod(now)].entries()) {
      await open(period);
      await worker.putGrantBills(`rent:${period}`, [billFor(index, 1000)]);
    }

    await expect(worker.putGrantBills(`rent:${now}`, [billFor(3, 1)])).rejects.toMatchObject({
      code: 'ceiling_exceeded',
    });
    const otherLengths = ['month', 'week', 'day']
      .filter((other) => other !== length)
      .map((other) => periodAt(Date.now(), other));
    for (const period of [previousPeriod(oldest), nextPeriod(nextPeriod(now)), ...otherLengths]) {
      await expect(open(period), period).rejects.toMatchObject(forbidden);
    }
  });

  test('gets no second grant for a period under another id', async () => {
    const { admin, worker } = await startRig();
    await admin.putCeiling('rent', { caps: { usd: 1000 }, period_length: 'week' });
    const period = periodAt(Date.now(), 'week');
    for (const fields of [{ series: 'rent', period }, { series: 'rent' }, { period }]) {
      await expect(worker.openGrant('again', { ...payments, ...fields })).rejects.toMatchObject({
        code: 'invalid_request',
      });
    }
  });

  test("cannot use a ceiling for another time, for refunds, after a close or on the admin's grant", async () => {
    const { admin, worker } = await startRig();
    await admin.putCeiling('monthly', { caps: { usd: 2000 } });
    for (const id of ['monthly:2001-01', 'monthly:2999-01', `refunds:${thisMonth}`]) {
      await expect(worker.openGrant(id, payments)).rejects.toMatchObject(forbidden);
    }
    const refunds = { ...payments, kind: 'refunds' } as const;
    await expect(worker.openGrant(thisMonth, refunds)).rejects.toMatchObject(forbidden);

    await worker.openGrant(thisMonth, payments);
    await worker.closeGrant(thisMonth);
    await expect(worker.openGrant(thisMonth, payments)).rejects.toMatchObject(forbidden);
    await admin.openGrant(thisMonth, payments);
    await expect(worker.openGrant(thisMonth, payments)).rejects.toMatchObject(forbidden);
    await expect(worker.putGrantBills(thisMonth, [billFor(0)])).rejects.toMatchObject(forbidden);
  });
});
