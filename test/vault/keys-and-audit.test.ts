import { expect, test } from 'vitest';
import { VaultClient } from '../../vault/client.js';
import type { KeyRequest } from '../../vault/protocol.js';
import { ADMIN_TOKEN, STRIPE_KEY, WORKER_TOKEN, billFor, caller, inDays, startRig } from './rig.js';

test("keys are minted and revoked in Keybrake's terms", async () => {
  const rig = await startRig({ stripeKey: 'sk_live_simulated' });
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const minted = await fetch(`${rig.vault.url}/vault/keys`, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: `{"vendor":"stripe","daily_usd_cap":14700.00,"allowed_endpoints":["/v1/charges"],
            "expires_at":"${inDays(1)}","label":"monthly-billing"}`,
  });
  const key = (await minted.json()) as { vault_key: string; key_id: string };
  expect(key).toMatchObject({ vendor: 'stripe', cap_usd: 14700 });
  expect(key.vault_key).toMatch(/^vk_live_/);

  const client = caller(rig.vault.url, key.vault_key);
  expect((await client.get('/stripe/v1/charges')).status).toBe(200);
  expect((await client.get('/stripe/v1/refunds')).status).toBe(403);
  const wrong = key.vault_key.slice(0, -1) + (key.vault_key.endsWith('0') ? '1' : '0');
  expect((await caller(rig.vault.url, wrong).get('/v1/charges')).outcome).toBe('key_invalid');
  await fetch(`${rig.vault.url}/vault/keys/${key.key_id}`, { method: 'DELETE', headers });
  expect((await client.get('/stripe/v1/charges')).status).toBe(401);
  expect(await rig.admin.getKey(key.key_id)).toMatchObject({ status: 'revoked' });
});

test('a key that would not be what was asked for is refused, with the cause', async () => {
  const { admin } = await startRig();
  const mistakes: [object, string][] = [
    [{ daily_cap: 10 }, 'daily_cap'],
    [{ daily_usd_cap: 10.005 }, 'whole cents'],
    [{ lifetime_caps: { usd: 10.5 } }, 'minor units'],
    [{ expires_at: '2001-01-01T00:00:00Z' }, 'in the past'],
    [{ expires_at: 'tomorrow' }, 'must be a time'],
    [{ allowed_endpoints: ['/v1/payouts'] }, 'cannot meter'],
    [{ allowed_endpoints: ['/v1/*'] }, 'not an endpoint'],
    [{ vendor: 'twilio' }, 'vendor'],
  ];
  for (const [mistake, cause] of mistakes) {
    const request = { label: 'a', allowed_endpoints: ['/v1/charges'], ...mistake } as KeyRequest;
    await expect(admin.mintKey(request)).rejects.toThrow(cause);
  }
  expect((await admin.listKeys({ limit: 10 })).data).toEqual([]);
});

test('active keys are limited in number', async () => {
  const rig = await startRig();
  await rig.database.query(
    `INSERT INTO billonce_vault.keys (id, label, purpose, secret_hash, allowed_endpoints, expires_at)
     SELECT n, '', 'custom', '', '{}', now() + interval '1 day' FROM generate_series(2, 10000) n`,
  );
  await rig.mint();
  await expect(rig.mint()).rejects.toMatchObject({ code: 'limit_exceeded' });
});

test('only the admin token manages keys and reads the audit', async () => {
  const rig = await startRig();
  const key = await rig.mint();
  const callers = [
    [rig.worker, 403],
    [new VaultClient(rig.vault.url, key.vault_key), 401],
  ] as const;
  for (const [client, status] of callers) {
    const calls = [
      () => client.mintKey({ label: 'a', allowed_endpoints: ['/v1/charges'] }),
      () => client.listKeys({ limit: 1 }),
      () => client.getKey(key.key_id),
      () => client.revokeKey(key.key_id),
      () => client.listAudit({ limit: 1 }),
    ];
    for (const call of calls) await expect(call()).rejects.toMatchObject({ status });
  }
  await expect(rig.addVault({ workerToken: ADMIN_TOKEN })).rejects.toThrow('differ');
});

test('no secret can be read from the database, a listing or the metrics', async () => {
  const rig = await startRig();
  const [custom, granted] = [await rig.mint(), await rig.grant([billFor(0)])];
  const { body } = await granted.pay(billFor(0));
  await custom.send('POST', `/v1/${custom.vault_key}`, '', {
    'idempotency-key': granted.vault_key,
    'user-agent': STRIPE_KEY,
  });

  const { rows } = await rig.database.query(
    "SELECT schema_to_xml('billonce_vault', true, false, '') AS dump",
  );
  const shown = JSON.stringify([
    rows,
    await rig.admin.listKeys({ limit: 10 }),
    await rig.admin.info(),
    await (await fetch(`${rig.vault.url}/metrics`)).text(),
  ]);
  expect(shown).toContain(body.id);
  const keys = [custom, granted].map(({ vault_key }) => vault_key.slice(-32));
  for (const secret of [...keys, STRIPE_KEY, ADMIN_TOKEN, WORKER_TOKEN, body.client_secret]) {
    expect(shown).not.toContain(secret);
  }
});

test('the audit tells of every request, in pages, and cannot be changed', async () => {
  const rig = await startRig();
  const key = await rig.grant([billFor(0)]);
  const paid = await key.pay(billFor(0));
  await (await rig.mint()).charge('elsewhere', 'cus_0');
  await key.create(billFor(1));

  const { data, has_more } = await rig.admin.listAudit({ limit: 3 });
  expect(data).toMatchObject([
    { customer: 'cus_1', verdict: 'not_in_grant', stripe_status: null },
    { key_label: 'test', verdict: 'allowed', possible_duplicate: true },
    {
      key_label: 'monthly:2027-01',
      caller: '127.0.0.1 node',
      endpoint: `POST /v1/payment_intents/${paid.id}/confirm`,
      customer: 'cus_0',
      amount: 1000,
      currency: 'usd',
      idempotency_key: `confirm:${paid.id}:1`,
      verdict: 'allowed',
      possible_duplicate: false,
      stripe_status: 200,
      stripe_request_id: paid.headers.get('request-id'),
    },
  ]);
  expect(has_more).toBe(true);
  expect(await rig.admin.listAudit({ limit: 3, startingAfter: data[2]?.id })).toMatchObject({
    data: [{ endpoint: 'POST /v1/payment_intents' }],
    has_more: false,
  });
  const narrowed = await rig.admin.listAudit({ limit: 9, keyId: key.key_id, customer: 'cus_0' });
  expect(narrowed.data).toHaveLength(2);

  for (const change of ['DELETE FROM $', 'TRUNCATE $', 'UPDATE $ SET refusal = NULL']) {
    for (const table of ['requests', 'answers']) {
      const sql = change.replace('$', `billonce_vault.${table}`);
      await expect(rig.database.query(sql)).rejects.toThrow('append-only');
    }
  }
});

test('info names the account, once Stripe has accepted the key', async () => {
  const rig = await startRig({ rate: undefined });
  await rig.stripe.configure({ rejectKeys: true });
  await expect(rig.worker.info()).rejects.toMatchObject({ code: 'stripe_key_rejected' });
  await rig.stripe.configure({ rejectKeys: false });
  const info = await rig.worker.info();
  expect(info).toMatchObject({
    livemode: false,
    api_base: rig.stripeUrl,
    rate: 10,
    concurrency: 20,
  });
  expect(info.account).toMatch(/^acct_/);
  await rig.stripe.configure({ rejectKeys: true });
  expect(await rig.admin.info()).toEqual(info);
});
