import { describe, expect, test } from 'vitest';
import { startSimulator } from '../../simulator/server.js';
import { waitUntil } from '../support/wait.js';
import { relayTo } from './relay.js';
import { type Rig, billFor, caller, startRig } from './rig.js';

async function replicaBehindRelay() {
  const rig = await startRig();
  const relay = await relayTo(rig.databaseUrl);
  const replica = await rig.addVault({ databaseUrl: relay.url });
  const key = await rig.mint();
  return { rig, relay, replica, key, through: caller(replica.url, key.vault_key) };
}

const metrics = async ({ vault }: Rig) => (await fetch(`${vault.url}/metrics`)).text();
const untilWaiting = (rig: Rig, count: number) =>
  waitUntil(async () => (await metrics(rig)).includes(`vault_waiting_requests ${count}\n`));

/** One charge that Stripe is holding, and three more queued behind it. */
async function oneInFlightAndThreeWaiting() {
  const rig = await startRig({ concurrency: 1 });
  const key = await rig.mint();
  await rig.stripe.addFault({ kind: 'hold_reply' });
  const inFlight = key.charge('first', 'cus_0');
  await waitUntil(() => rig.stripe.heldCount());
  const waiting = Promise.all([1, 2, 3].map((n) => key.charge(`k${n}`, `cus_${n}`)));
  await untilWaiting(rig, 3);
  return { rig, key, inFlight, waiting };
}

describe('revoking', () => {
  test('stops a request that had already passed its check on another replica', async () => {
    const { rig, relay, key, through } = await replicaBehindRelay();
    relay.holdReplyTo('billonce_vault.admit');
    const answer = through.charge('a', 'cus_0');
    await waitUntil(key.spent);
    await rig.admin.revokeKey(key.key_id);
    relay.release();

    expect((await answer).outcome).toBe('key_revoked');
    expect(await rig.stripe.requests()).toEqual([]);
    expect(await key.spent()).toBe(0);
    expect((await rig.admin.listAudit({ limit: 9 })).data).toMatchObject([
      { verdict: 'key_revoked' },
    ]);
  });

  test('leaves alone a slow request under another key', async () => {
    const { rig, relay, key, through } = await replicaBehindRelay();
    relay.holdReplyTo('billonce_vault.admit');
    const answer = through.charge('a', 'cus_0');
    await waitUntil(key.spent);
    await rig.admin.revokeKey((await rig.mint()).key_id);
    relay.release();
    expect((await answer).outcome).toBe(200);
  });

  test('stops the requests that are waiting their turn', async () => {
    const { rig, key, inFlight, waiting } = await oneInFlightAndThreeWaiting();
    await rig.admin.revokeKey(key.key_id);
    await rig.stripe.releaseHeld();
    expect((await inFlight).outcome).toBe(200);
    expect((await waiting).map(({ outcome }) => outcome)).toEqual(Array(3).fill('key_revoked'));
    expect(await rig.stripe.payments()).toHaveLength(1);
  });
});

test('shutting down finishes what is in flight, and turns away what is waiting', async () => {
  const { rig, inFlight, waiting } = await oneInFlightAndThreeWaiting();
  const closed = rig.vault.close();
  await rig.stripe.releaseHeld();
  await closed;
  expect((await inFlight).outcome).toBe(200);
  expect((await waiting).map(({ outcome }) => outcome)).toEqual(Array(3).fill('vault_unavailable'));
  const { rows } = await rig.database.query('SELECT state FROM billonce_vault.reservations');
  expect(rows).toEqual([{ state: 'spent' }]);
});

test('one request per idempotency key is in flight, across replicas', async () => {
  const { rig, key, through } = await replicaBehindRelay();
  await rig.stripe.addFault({ kind: 'hold' });
  const first = key.charge('a', 'cus_0');
  await waitUntil(() => rig.stripe.heldCount());
  const second = await through.charge('a', 'cus_0');
  expect([second.status, second.outcome]).toEqual([409, 'idempotency_key_in_use']);
  expect(second.headers.get('stripe-should-retry')).toBe('true');
  await rig.stripe.releaseHeld();
  const { id } = (await first).body;
  expect((await through.charge('a', 'cus_0')).body.id).toBe(id);
});

describe('with its database down', () => {
  test('the vault forwards nothing, and recovers unaided', async () => {
    const { rig, relay, replica, through } = await replicaBehindRelay();
    await through.get('/v1/charges');
    relay.cut();
    expect((await through.charge('a', 'cus_0')).outcome).toBe('vault_unavailable');
    expect((await through.get('/v1/charges')).outcome).toBe('vault_unavailable');
    expect((await fetch(`${replica.url}/healthz`)).status).toBe(503);
    expect(await rig.stripe.requests()).toHaveLength(1);

    relay.restore();
    expect((await through.charge('a', 'cus_0')).outcome).toBe(200);
    expect((await fetch(`${replica.url}/healthz`)).status).toBe(200);
  });

  test("the caller still gets Stripe's answer, which is recorded later", async () => {
    const { rig, relay, key, through } = await replicaBehindRelay();
    await rig.stripe.addFault({ kind: 'hold_reply' });
    const answer = through.charge('a', 'cus_0', 1000, { payment_method: 'pm_card_chargeDeclined' });
    await waitUntil(() => rig.stripe.heldCount());
    relay.cut();
    await rig.stripe.releaseHeld();
    expect((await answer).outcome).toBe(402);
    expect(await key.spent()).toBe(1000);
    relay.restore();
    await waitUntil(async () => (await key.spent()) === 0);
  });

  test('a reservation whose commit was never acknowledged is given back', async () => {
    const { relay, key, through } = await replicaBehindRelay();
    relay.holdReplyTo('billonce_vault.admit');
    const answer = through.charge('a', 'cus_0');
    await waitUntil(key.spent);
    relay.cut();
    relay.restore();
    expect((await answer).outcome).toBe('vault_unavailable');
    await waitUntil(async () => (await key.spent()) === 0);
  });
});

test('with Stripe out of reach, nothing stays reserved and a grant can still be closed', async () => {
  const gone = await startSimulator();
  const rig = await startRig({ stripeApiBase: gone.url });
  await gone.close();
  const key = await rig.grant([billFor(0)]);
  const answer = await key.create(billFor(0), 'a', { confirm: true });
  expect(answer.outcome).toBe('vault_unavailable');
  expect(await key.spent()).toBe(0);
  await expect(rig.worker.info()).rejects.toMatchObject({ code: 'stripe_unavailable' });
  expect(await rig.worker.closeGrant(key.id)).toMatchObject({ open: false });
});

test('a database that would hide one replica from another is refused', async () => {
  const rig = await startRig();
  const name = new URL(rig.databaseUrl).pathname.slice(1);
  await rig.database.query(
    `ALTER DATABASE ${name} SET default_transaction_isolation = serializable`,
  );
  await expect(rig.addVault()).rejects.toThrow('read committed');
});
