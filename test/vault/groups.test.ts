import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { createLogger } from '../../core/platform/logger.js';
import { Meter } from '../../vault/meter.js';
import { billFor, startRig } from './rig.js';

test('claims in one group count against each other, each under its own key', async () => {
  const rig = await startRig();
  const [capped, revoked] = [await rig.mint({ lifetime_caps: { usd: 2000 } }), await rig.mint()];
  await rig.database.query('SELECT billonce_vault.revoke_key($1)', [revoked.key_id]);
  const meter = new Meter(rig.database, 60_000, createLogger('vault', 'silent'));
  const pay = async ({ key_id }, idempotency_key: string) => {
    const id = randomUUID();
    const { refusal } = await meter.admit({
      ...{ id, key_id, caller: 'test', endpoint: 'POST /v1/charges', action: 'pay' },
      ...{ idempotency_key, digest: id, party: id, amount_minor: 1000, currency: 'usd' },
    });
    return refusal;
  };

  expect(
    await Promise.all([
      pay(capped, 'a'),
      pay(capped, 'a'),
      pay(revoked, 'b'),
      pay(capped, 'c'),
      pay(capped, 'd'),
    ]),
  ).toEqual([null, 'idempotency_key_in_use', 'key_revoked', null, 'spend_cap_exceeded']);
  // A refusal gives up its own lock, and no other.
  const locks = await rig.database.query(
    'SELECT idempotency_key FROM billonce_vault.in_flight ORDER BY 1',
  );
  expect(locks.rows).toEqual([{ idempotency_key: 'a' }, { idempotency_key: 'c' }]);
  expect(await capped.spent()).toBe(2000);
});

test('a paid confirm keeps no attempt, and its bill stays paid however it is sent again', async () => {
  const rig = await startRig();
  const key = await rig.grant([billFor(0)]);
  const { id } = await key.pay(billFor(0));
  expect((await key.confirm(id)).outcome).toBe(200);
  expect((await key.confirm(id, 2)).outcome).toBe(400);

  const second = await key.create(billFor(0), 'another', { confirm: true });
  expect(second.outcome).toBe('duplicate_payment');
  expect(await key.standings()).toMatchObject([{ payment: { state: 'spent' } }]);
  expect(await key.spent()).toBe(1000);
  expect((await rig.database.query('TABLE billonce_vault.attempts')).rows).toEqual([]);
});

test('a refusal that is reported twice in one group frees nothing that an unanswered send may have spent', async () => {
  const rig = await startRig();
  const key = await rig.mint({ lifetime_caps: { usd: 1000 } });
  const meter = new Meter(rig.database, 60_000, createLogger('vault', 'silent'));
  const send = async (idempotency_key: string) => {
    const request = { action: 'pay', idempotency_key, digest: idempotency_key } as const;
    const id = randomUUID();
    const { refusal, admitted_at } = await meter.admit({
      ...{ ...request, id, key_id: key.key_id, caller: 'test', endpoint: 'POST /v1/charges' },
      ...{ party: idempotency_key, amount_minor: 1000, currency: 'usd' },
    });
    const report = { ...request, request_id: id, admitted_at, replayed: false, objects: [] };
    return { refusal, report };
  };
  await meter.settle({ ...(await send('a')).report, outcome: 'unknown' });
  const rejected = { ...(await send('a')).report, outcome: 'rejected' } as const;

  await Promise.all([meter.settle(rejected), meter.settle(rejected)]);

  expect((await send('b')).refusal).toBe('spend_cap_exceeded');
});
