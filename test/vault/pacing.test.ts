import { expect, test } from 'vitest';
import { Pacer, choosePace } from '../../vault/pacer.js';
import { waitUntil } from '../support/wait.js';
import { billFor, caller, startRig } from './rig.js';

const range = (count: number) => Array.from({ length: count }, (_, index) => index);

async function twoReplicas(options: { rate?: number; concurrency?: number }) {
  const rig = await startRig(options);
  const key = await rig.mint();
  const callers = [key, caller((await rig.addVault()).url, key.vault_key)];
  return { rig, via: (index: number) => callers[index % 2]! };
}

test("the defaults leave a fifth of Stripe's limits to other traffic", () => {
  expect(choosePace(true, {})).toEqual({ rate: 20, overallRate: 80, concurrency: 40 });
  expect(choosePace(false, {})).toEqual({ rate: 10, overallRate: 20, concurrency: 20 });
  expect(choosePace(false, { rate: 1 })).toEqual({ rate: 1, overallRate: 2, concurrency: 10 });
  expect(choosePace(true, { rate: 1000 }).concurrency).toBe(500);
});

test("two replicas together keep within an endpoint's limit", async () => {
  const { rig, via } = await twoReplicas({ rate: 40 });
  await rig.stripe.configure({ limits: { endpointPerSecond: 40 } });
  const answers = await Promise.all(range(160).map((n) => via(n).create(billFor(n))));
  expect(answers.filter(({ outcome }) => outcome !== 200)).toEqual([]);
});

test('all endpoints together keep within the overall limit', async () => {
  const { rig, via } = await twoReplicas({ rate: 20 });
  await rig.stripe.configure({ limits: { globalPerSecond: 40 } });
  const reads = ['charges', 'refunds', 'payment_intents'];
  const answers = await Promise.all(
    range(200).map((n) =>
      n % 4 < 3 ? via(n).get(`/v1/${reads[n % 4]}`) : via(n).create(billFor(n)),
    ),
  );
  expect(answers.filter(({ outcome }) => outcome !== 200)).toEqual([]);
});

test('replicas share the bound on requests in flight', async () => {
  const { rig, via } = await twoReplicas({ concurrency: 6 });
  // A replica learns of another at its next heartbeat, and has acted on it by the one after.
  for (let beat = 0; beat < 2; beat++) {
    const since = (await rig.database.query('SELECT now()::text')).rows[0].now;
    const sql = 'SELECT FROM billonce_vault.replicas WHERE seen_at > $1';
    await waitUntil(async () => (await rig.database.query(sql, [since])).rowCount === 2);
  }
  await rig.stripe.configure({ limits: { concurrency: 6 }, latencyMs: { min: 50, max: 50 } });
  const answers = await Promise.all(range(60).map((n) => via(n).create(billFor(n))));
  expect(answers.filter(({ outcome }) => outcome !== 200)).toEqual([]);
});

test('an endpoint slows down on a 429 and recovers, but ignores a lock timeout', async () => {
  const rig = await startRig();
  const key = await rig.mint();
  const lane = async () => {
    const { rows } = await rig.database
      .query(
        `SET LOCAL search_path = billonce_vault;
       SELECT slowed_to, speed(pace) FROM pace WHERE endpoint = 'GET /v1/charges'`,
      )
      .then((results) => [results].flat()[1]!);
    return rows[0];
  };
  await rig.stripe.addFault({ kind: 'lock_timeout' });
  await key.get('/v1/charges');
  expect((await lane()).slowed_to).toBe(1);

  await rig.stripe.addFault({ kind: 'rate_limit' });
  const limited = await key.get('/v1/charges');
  expect(limited.outcome).toBe(429);
  expect(limited.headers.get('stripe-rate-limited-reason')).toBe('global-rate');
  expect((await lane()).slowed_to).toBeLessThan(1);
  await waitUntil(async () => (await lane()).speed === 1);
});

test.each([
  ['the places', 400],
  ['the rate', 0],
])("a run's writes keep most of %s while long lists are read", async (_, latencyMs) => {
  const rig = await startRig({ rate: 20, concurrency: 8 });
  const key = await rig.mint();
  await rig.stripe.configure({ latencyMs: { min: latencyMs, max: latencyMs } });
  let isCharging = true;
  let pages = 0;
  const charging = Promise.all(range(24).map((n) => key.create(billFor(n))));
  const reading = range(12).map(async (n) => {
    while (isCharging) {
      await key.get(`/v1/${['charges', 'refunds', 'payment_intents'][n % 3]}?limit=100`);
      pages++;
    }
  });

  const answers = await charging;
  const pagesMeanwhile = pages;
  isCharging = false;
  await Promise.all(reading);

  expect(answers.filter(({ outcome }) => outcome !== 200)).toEqual([]);
  expect(pagesMeanwhile).toBeGreaterThan(0);
  expect(pagesMeanwhile).toBeLessThan(answers.length);
});

test('a look at events does not queue behind a long read, while a run is charging', async () => {
  const rig = await startRig({ concurrency: 4 });
  const [key, reader] = [await rig.mint(), await rig.reader()];
  await key.create(billFor(0));
  await rig.stripe.addFault({ kind: 'hold', operation: 'charges.list' });
  const reading = key.get('/v1/charges?limit=100');
  await waitUntil(() => rig.stripe.heldCount());

  expect((await reader.get('/v1/events?limit=100')).outcome).toBe(200);

  expect(await rig.stripe.heldCount()).toBe(1);
  await rig.stripe.releaseHeld();
  expect((await reading).outcome).toBe(200);
});

test('a list whose caller has left gives its place back at once, while a run is charging', async () => {
  const rig = await startRig();
  // A list that was sent would keep the one place for lists for over an hour.
  const pacer = new Pacer(rig.database, { rate: 20, overallRate: 0.001, concurrency: 4 });
  const hasLeft = () => true;
  const write = { method: 'POST', endpoint: 'POST /v1/charges', parameters: new Map() };
  const list = {
    method: 'GET',
    endpoint: 'GET /v1/charges',
    parameters: new Map([['limit', '1']]),
  };

  const turns = await Promise.allSettled(
    [write, list, list].map((each) => pacer.turn(each, hasLeft)),
  );

  expect(turns.map(({ reason }) => reason.code)).toEqual(Array(3).fill('vault_busy'));
});
