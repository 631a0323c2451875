import { describe, expect, onTestFinished, test } from 'vitest';
import { addConsumer } from '../../../core/ledger/event-log.js';
import { BILLONCE, changeRunState, haltForApproval } from '../../../core/ledger/runs.js';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import {
  WAVE_SIZE,
  declareReceiver,
  deliverWave,
  restAfter,
} from '../../../core/notifications/delivery.js';
import {
  leaseNotifications,
  webhookQueueStatus,
  settleNotifications,
} from '../../../core/notifications/webhook-queue.js';
import { senderFor } from '../../../core/notifications/receiver.js';
import { inTransaction, openDatabase } from '../../../core/platform/database.js';
import { createLogger } from '../../../core/platform/logger.js';
import { migrate } from '../../../core/platform/migrations.js';
import { readSettings } from '../../../core/platform/settings.js';
import { metricsOfOpenRuns } from '../../../core/runs/metrics.js';
import { markFinished } from '../../../core/runs/owning-workflow.js';
import { claimPeriod, recordPeriod } from '../../../core/schedules/periods.js';
import { createTestDatabase } from '../../support/database.js';
import { startReceiver } from '../../support/receiver.js';
import { waitUntil } from '../../support/wait.js';
import { loadSaved } from '../../upgrades/saved.js';

const RUN = { series: 'monthly', period: '2027-01' };
const PAID = `status = 'paid', due_at = NULL, payment_intent = 'pi_' || key`;

async function startLedger({ notify = true } = {}) {
  const database = openDatabase(await createTestDatabase());
  onTestFinished(() => database.end());
  await migrate(database, ledgerSchema);
  await database.query(
    `INSERT INTO billonce.runs (series, period, state, batched, watch_declines, retry_gaps_ms, collect_until, changed_at)
     VALUES ($1, $2, 'active', false, false, '{}', now(), now() - interval '1 day')`,
    [RUN.series, RUN.period],
  );
  const receiver = await startReceiver();
  const settings = readSettings(receiver.environment);
  const send = senderFor(settings);
  const declare = (environment) =>
    declareReceiver(database, readSettings(environment), createLogger('test', 'silent'));
  if (notify) await declare(receiver.environment);
  let added = 0;

  return {
    database,
    receiver,
    settings,
    declare,
    add: (count, status = 'pending') =>
      database.query(
        `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details, status, due_at)
         SELECT 'key' || n, 1, 'cus_' || n, 'plan', 1000, 'usd', jsonb_build_object('references', ARRAY['INV-' || n]), $3, now()
         FROM generate_series($1::integer, $2) AS n`,
        [added + 1, (added += count), status],
      ),
    set: (assignments, on = database) =>
      on.query(`UPDATE billonce.bills SET version = version + 1, ${assignments}`),
    wave: () => deliverWave(database, send),
    /** What the receiver hears when the next wave goes out. */
    async heard() {
      await deliverWave(database, send);
      return receiver.requests.splice(0);
    },
    waiting: async () => (await webhookQueueStatus(database)).waiting,
    passTime: () => database.query('UPDATE billonce.webhook_deliveries SET due_at = now()'),
  };
}

const types = (requests) => requests.map(({ type }) => type).sort();

describe('what is announced', () => {
  test('each turn in the life of a payment, and nothing in between', async () => {
    const { add, set, heard, waiting } = await startLedger();
    await add(1);
    await set(`status = 'unknown', payment_intent = 'pi_key1'`);
    expect(await waiting()).toBe(0);

    const ids = new Set();
    for (const [change, type, data] of [
      [PAID, 'bill.paid', { customer: 'cus_1', references: ['INV-1'], paymentIntent: 'pi_key1' }],
      ['refunded_minor = 300', 'bill.refunded', { status: 'paid', refundedMinor: 300 }],
      ['refunded_minor = 0', 'bill.paid', { previousStatus: 'paid', refundedMinor: 0 }],
      [
        `status = 'disputed', reason = '{"code": "disputed", "claim": "fraudulent"}'`,
        'bill.disputed',
        { reason: 'fraudulent' },
      ],
      [`status = 'paid', reason = NULL`, 'bill.paid', { previousStatus: 'disputed' }],
      [`status = 'refunded', refunded_minor = 1000`, 'bill.refunded', { status: 'refunded' }],
    ]) {
      await set(change);
      await set('faults = 0');
      const requests = await heard();
      expect(requests).toMatchObject([{ type, data: { ...RUN, amountMinor: 1000, ...data } }]);
      ids.add(requests[0].id);
    }
    expect(ids.size).toBe(6);
    expect(await waiting()).toBe(0);
  });

  test('a bill that needs the customer or fails, without the reasons that Stripe keeps private', async () => {
    const { add, set, heard } = await startLedger();
    await add(1, 'needs_customer');
    expect(await heard()).toMatchObject([
      { type: 'bill.needs_customer', data: { needs: 'payment_method', paymentIntent: null } },
    ]);

    const decline = async (assignments) => {
      await set(`status = 'unknown', payment_intent = 'pi_1'`);
      await set(`status = 'needs_customer', ${assignments}`);
      return heard();
    };
    expect(await decline(`declined = '{"toAuthenticate": true}'`)).toMatchObject([
      { data: { needs: 'authentication', paymentIntent: 'pi_1' } },
    ]);
    expect(await decline(`closing = '{"status": "cancelled"}'`)).toEqual([]);
    for (const code of ['lost_card', 'stolen_card', 'fraudulent', 'merchant_blacklist']) {
      const requests = await decline(
        `closing = NULL, reason = '{"code": "needs_new_method", "declineCode": "${code}"}'`,
      );
      expect(requests[0].data.reason).toBe('generic_decline: a new payment method is needed');
      expect(JSON.stringify(requests)).not.toContain(code);
    }

    await set(`status = 'failed', due_at = NULL, payment_intent = NULL, canceled_intents = '{pi_1}',
      reason = '{"code": "window_ended", "last": {"code": "declined", "declineCode": "stolen_card"}}'`);
    expect(await heard()).toMatchObject([
      {
        type: 'bill.failed',
        data: { paymentIntent: 'pi_1', reason: 'the collection window ended; generic_decline' },
      },
    ]);
  });

  test('a waiting bill is not announced anew by a retry, but is by a new method or need', async () => {
    const { add, set, heard } = await startLedger();
    const declinedOn = (method, more = {}) =>
      `status = 'needs_customer', declined = '${JSON.stringify({ paymentMethod: method, ...more })}'`;
    const [retry, charge] = [`status = 'retrying'`, `status = 'unknown', payment_intent = 'pi_1'`];
    const after = async (...changes) => {
      for (const change of changes) await set(change);
      return (await heard()).map(({ data }) => data.needs);
    };
    await add(1);

    expect(await after(charge, declinedOn('pm_1', { times: 1 }))).toEqual(['payment_method']);
    expect(await after(retry, `status = 'needs_customer'`)).toEqual([]);
    expect(await after(retry, charge, declinedOn('pm_1', { times: 2 }))).toEqual([]);
    expect(await after(retry, charge, declinedOn('pm_2'))).toEqual(['payment_method']);
    expect(await after(charge, declinedOn('pm_2'))).toEqual(['payment_method']);
    expect(await after(retry, charge, declinedOn('pm_2', { toAuthenticate: true }))).toEqual([
      'authentication',
    ]);
  });

  test("an unpaid bill's invoices as they were, though it is corrected before delivery", async () => {
    const { add, set, heard } = await startLedger();
    await add(1, 'needs_customer');
    await set(`amount_minor = 2000, details = '{"references": ["INV-9"]}'`);
    const bodies = (await heard()).map(({ data }) => `${data.references} ${data.amountMinor}`);
    expect(bodies.sort()).toEqual(['INV-1 1000', 'INV-9 2000']);
  });

  test("no other customer's id, whatever Stripe's error said", async () => {
    const { database, add, set, heard } = await startLedger();
    const reason = 'PaymentMethod pm_1 belongs to the customer cus_Other';
    await add(1);
    await set(`status = 'needs_customer', reason = '"${reason}"'`);
    await set(`status = 'failed', due_at = NULL`);
    await haltForApproval(database, RUN, reason);
    const requests = await heard();
    expect(types(requests)).toEqual(['bill.failed', 'bill.needs_customer', 'run.halted']);
    expect(JSON.stringify(requests)).not.toContain('cus_Other');
  });

  test("a run that billonce stops or finishes, but not a person's own pause", async () => {
    const { database, add, set, heard } = await startLedger();
    await add(1);
    const change = async (action, by) => {
      await changeRunState(database, RUN, action, by);
      await changeRunState(database, RUN, 'resume', { actor: 'ops@host' });
      return heard();
    };
    expect(await change('pause', { actor: 'ops@host' })).toEqual([]);
    expect(await change('pause', { actor: BILLONCE, reason: 'a spike' })).toMatchObject([
      { type: 'run.paused', data: { ...RUN, state: 'paused', reason: 'a spike' } },
    ]);
    await haltForApproval(database, RUN, 'restored');
    expect(await heard()).toMatchObject([{ type: 'run.halted', data: { needsApproval: true } }]);

    await set(PAID);
    await markFinished(database, { id: 1 });
    await markFinished(database, { id: 1 });
    const requests = await heard();
    expect(types(requests)).toEqual(['bill.paid', 'run.finished']);
    expect(requests.find(({ type }) => type === 'run.finished').data.totals).toEqual([
      { currency: 'usd', status: 'paid', bills: 1, amountMinor: 1000 },
    ]);
  });

  test('a scheduled plan that waits or is refused', async () => {
    const { database, heard } = await startLedger();
    const fire = async (period, record) => {
      const claim = { ...RUN, period, claimedBy: 'workflow', triggered: false };
      await claimPeriod(database, claim);
      await recordPeriod(database, claim, record);
      return heard();
    };
    expect(await fire('2027-02', { outcome: 'approved', planId: 'a' })).toEqual([]);
    expect(await fire('2027-03', { outcome: 'waiting', planId: 'b' })).toMatchObject([
      { type: 'plan.awaiting_approval', data: { period: '2027-03', planId: 'b' } },
    ]);
    expect(await fire('2027-04', { outcome: 'refused', reason: 'no file' })).toMatchObject([
      { type: 'plan.refused', data: { reason: 'no file' } },
    ]);
  });

  test('not a change that is rolled back', async () => {
    const { database, add, set, waiting } = await startLedger();
    await add(1);
    const undone = inTransaction(database, async (transaction) => {
      await set(PAID, transaction);
      throw new Error('undone');
    });
    await expect(undone).rejects.toThrow('undone');
    expect(await waiting()).toBe(0);
  });

  test('nothing until a receiver is named, and then everything until it is set to none', async () => {
    const { database, receiver, declare, add, set, waiting } = await startLedger({ notify: false });
    const happen = async () => {
      await add(1, 'needs_customer');
      await set(PAID);
      await changeRunState(database, RUN, 'halt', { actor: BILLONCE });
      await changeRunState(database, RUN, 'resume', { actor: 'ops@host' });
      return waiting();
    };
    await declare({});
    expect(await happen()).toBe(0);
    await declare(receiver.environment);
    await declare({});
    expect(await happen()).toBe(3);
    await declare({ BILLONCE_WEBHOOK_URL: 'none' });
    expect(await happen()).toBe(0);
  });

  test('many bills in one statement, after the plan was cached for one', async () => {
    const { database, add, set, waiting } = await startLedger();
    await add(1);
    await inTransaction(database, async (transaction) => {
      await transaction.query(`SET LOCAL statement_timeout = '60s'`);
      await set('faults = 0', transaction);
      await add(29_999);
      await set(PAID, transaction);
    });
    expect(await waiting()).toBe(30_000);
  });
});

describe('the event log', () => {
  const read = async (database, consumer, most = 100) =>
    (
      await database.query('SELECT seq FROM billonce.read_events($1, $2)', [consumer, most])
    ).rows.map(({ seq }) => seq);

  test('outlasts delivery, and gives each consumer every event once', async () => {
    const { database, add, heard } = await startLedger();
    await addConsumer(database, 'mail');
    await add(3, 'needs_customer');
    expect(await heard()).toHaveLength(3);

    expect(await read(database, 'mail', 2)).toEqual([1, 2]);
    expect(await read(database, 'mail', 2)).toEqual([3]);
    expect(await read(database, 'mail', 2)).toEqual([]);
  });

  test('neither skips an event that commits late, nor waits for it', async () => {
    const { database, add, set, heard } = await startLedger();
    const pay = (n, on) => set(`${PAID} WHERE key = 'key${n}'`, on);
    const paid = async () => (await heard()).map(({ data }) => data.key).sort();
    await add(5);

    await inTransaction(database, async (slow) => {
      await pay(1, slow);
      await pay(2);
      expect(await paid()).toEqual(['key2']);
      await pay(3);
      expect(await paid()).toEqual(['key3']);
    });
    await pay(4);

    expect(await paid()).toEqual(['key1', 'key4']);
    expect(await paid()).toEqual([]);
  });

  test('forgets the gap that a rollback leaves', async () => {
    const { database, add, set, heard } = await startLedger();
    await add(1);
    await set(`${PAID}; SELECT 1 / 0`).catch(() => undefined);
    await add(1, 'needs_customer');
    await heard();
    const cursor = async () =>
      (await database.query('SELECT unread::text[] FROM billonce.event_consumers')).rows[0].unread;
    expect(await cursor()).toEqual(['[1,2)', '[3,)']);

    await add(1, 'needs_customer');
    await heard();

    expect(await cursor()).toEqual(['[4,)']);
  });

  test('takes over what 0.1.0 left undelivered, and goes on with the same ids', async () => {
    const url = await loadSaved('0.1.0', 'dump.sql');
    const database = openDatabase(url);
    onTestFinished(() => database.end());
    await database.query('INSERT INTO billonce.receiver DEFAULT VALUES ON CONFLICT DO NOTHING');
    const pay = `UPDATE billonce.bills SET version = version + 1, status = 'paid', due_at = NULL,
      reason = NULL WHERE status = $1`;
    const outbox = 'SELECT id, type, data FROM billonce.outbox ORDER BY id COLLATE "C"';
    await database.query(pay, ['processing']);
    const left = (await database.query(outbox)).rows;
    const transaction = await database.connect();
    await transaction.query('BEGIN');
    await transaction.query(pay, ['unknown']);
    const expected = (await transaction.query(outbox)).rows;
    await transaction.query('ROLLBACK').finally(() => transaction.release());

    await migrate(database, ledgerSchema);
    await database.query(pay, ['unknown']);

    const leased = await leaseNotifications(database, 100, 60_000);
    expect(left.length).toBeGreaterThan(0);
    expect(expected.length).toBeGreaterThan(left.length);
    expect(
      leased
        .sort((a, b) => (a.id < b.id ? -1 : 1))
        .map(({ id, type, data }) => ({ id, type, data })),
    ).toEqual(expected);
  });
});

describe('delivery', () => {
  test('a refusal, a redirect, a silence and a crash each lead to the same message again', async () => {
    const { database, receiver, settings, add, wave, waiting, passTime } = await startLedger();
    const elsewhere = await startReceiver();
    await add(1, 'needs_customer');
    const location = elsewhere.environment.BILLONCE_WEBHOOK_URL;

    const waits = [];
    for (const status of [500, 307, 410]) {
      receiver.answer = (response) => response.writeHead(status, { location }).end();
      waits.push((await wave()).failures[0].waitMs);
      expect((await webhookQueueStatus(database)).lastError).toContain(status);
      await passTime();
    }
    expect(waits).toEqual([5000, 10_000, 20_000]);

    receiver.answer = () => undefined;
    expect((await deliverWave(database, senderFor(settings, 200))).failures).toHaveLength(1);
    await passTime();

    const [abandoned] = await leaseNotifications(database, 1, 60_000);
    receiver.answer = (response) => response.writeHead(204).end();
    expect(await wave()).toEqual({ delivered: 0, failures: [] });
    await passTime();
    expect((await wave()).delivered).toBe(1);

    expect(receiver.requests[0].id).toBe(abandoned.id);
    expect(new Set(receiver.requests.map((request) => JSON.stringify(request))).size).toBe(1);
    expect(elsewhere.requests).toEqual([]);
    expect(await waiting()).toBe(0);
  });

  test('a worker whose lease has run out cannot end the next lease', async () => {
    const { database, add, passTime } = await startLedger();
    await add(1, 'needs_customer');
    const [late] = await leaseNotifications(database, 1, 60_000);
    await passTime();
    await leaseNotifications(database, 1, 60_000);
    await settleNotifications(database, [], [{ ...late, error: 'late', waitMs: 0 }]);
    expect(await leaseNotifications(database, 1, 60_000)).toEqual([]);
  });

  test('workers share the queue, hold no transaction while they send, and put a halt first', async () => {
    const { database, receiver, add, wave, waiting } = await startLedger();
    await add(4 * WAVE_SIZE, 'needs_customer');
    await changeRunState(database, RUN, 'halt', { actor: BILLONCE });
    const held = [];
    receiver.answer = (response) => held.push(response);

    const waves = Promise.all([wave(), wave(), wave()]);
    await waitUntil(() => held.length === 3 * WAVE_SIZE);
    const open = await database.query(
      `SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction'`,
    );
    held.forEach((response) => response.end());
    await waves;

    expect(open.rowCount).toBe(0);
    expect(new Set(receiver.requests.map(({ id }) => id)).size).toBe(3 * WAVE_SIZE);
    expect(types(receiver.requests)).toContain('run.halted');
    expect(await waiting()).toBe(WAVE_SIZE + 1);
  });

  test('a dead receiver is soon tried with one wave a minute, and loses nothing', async () => {
    const { receiver, add, wave, waiting } = await startLedger();
    await add(1000, 'needs_customer');
    receiver.answer = (response) => response.destroy();
    const dead = await wave();
    expect(dead.failures).toHaveLength(WAVE_SIZE);
    expect(await waiting()).toBe(1000);

    let restMs = 0;
    const rests = Array.from({ length: 8 }, () => (restMs = restAfter(dead, restMs)) / 1000);
    expect(rests).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
    receiver.answer = (response) => response.end();
    expect(restAfter(await wave(), restMs)).toBe(0);
  });
});

test("a run's vitals give the age of what is overdue or unanswered", async () => {
  const { database, add, set } = await startLedger({ notify: false });
  const vitals = async () => (await metricsOfOpenRuns(database))[0];
  await add(2);
  await set(`status = 'held', due_at = 'infinity'`);
  expect(await vitals()).toMatchObject({ overdueSeconds: 0, unknownSeconds: 0 });

  await set(`status = 'unknown', payment_intent = 'pi_1', faults = 1,
    due_at = now() - interval '1 hour' WHERE key = 'key1'`);
  await database.query(`UPDATE billonce.bill_history SET at = at - interval '2 hours'`);
  const { counts, overdueSeconds, unknownSeconds } = await vitals();
  expect(counts).toMatchObject({ held: 1, unknown: 1 });
  expect([overdueSeconds, unknownSeconds].map((age) => Math.floor(age / 3600))).toEqual([1, 2]);

  await changeRunState(database, RUN, 'pause', { actor: 'ops@host' });
  expect(await vitals()).toMatchObject({ state: 'paused', overdueSeconds: 0 });
});
