import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { MOVES, STATUSES, wasPaid } from '../../../core/domain/statuses.js';
import { claimAttempts, commitAttempts } from '../../../core/ledger/attempts.js';
import { readBills, saveBills } from '../../../core/ledger/bills.js';
import { ledgerSchema } from '../../../core/ledger/schema.js';
import { foldRunningTotals, totalsOf } from '../../../core/ledger/totals.js';
import { TRANSITIONS } from '../../../core/ledger/transitions.js';
import { openDatabase } from '../../../core/platform/database.js';
import { migrate } from '../../../core/platform/migrations.js';
import { createTestDatabase } from '../../support/database.js';

let database;
let made = 0;

beforeAll(async () => {
  database = openDatabase(await createTestDatabase());
  await Promise.all([migrate(database, ledgerSchema), migrate(database, ledgerSchema)]);
});
afterAll(() => database.end());

/** A bill with a stored PaymentIntent, in an active run of its own. */
async function readyBill() {
  const key = `key${++made}`;
  const { rows } = await database.query(
    `WITH run AS (
       INSERT INTO billonce.runs (series, period, state, batched, watch_declines, retry_gaps_ms, collect_until, verified_in)
       VALUES ($1, '2027-01', 'active', false, false, '{}', now(), billonce.database_epoch()) RETURNING id
     )
     INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details, status, due_at, payment_intent, payment_method)
     SELECT $1, id, 'cus_1', 'plan', 100, 'usd', '{}', 'pending', now(), 'pi_' || $1, 'pm_1' FROM run RETURNING run_id AS id`,
    [key],
  );
  const set = (assignments) =>
    database.query(
      `UPDATE billonce.bills SET version = version + 1, ${assignments} WHERE key = $1`,
      [key],
    );
  return { key, run: rows[0], ticket: { key, attempt: 1 }, set };
}

test("the ledger's table of moves is the code's", async () => {
  const { rows } = await database.query(
    `SELECT from_status || ' ' || to_status AS move FROM billonce.moves`,
  );
  const inCode = Object.entries(MOVES).flatMap(([from, to]) =>
    to.map((status) => `${from} ${status}`),
  );
  expect(rows.map(({ move }) => move).sort()).toEqual(inCode.sort());
});

test("the ledger's paid statuses are the code's", async () => {
  const { rows } = await database.query(
    'SELECT status FROM unnest($1::text[]) AS status WHERE billonce.was_paid(status)',
    [STATUSES],
  );
  expect(rows.map(({ status }) => status)).toEqual(STATUSES.filter(wasPaid));
});

test.each([
  ['commitAttempt', [['key'], [1]]],
  ['retry', [1, [], 0, 10, 'ops', null]],
  ['release', [1, ['cus_1'], 0, 10, 'ops', null]],
])('the conditions of %s are inlined, so that indexes can serve them', async (name, values) => {
  const { rows } = await database.query(`EXPLAIN ${TRANSITIONS[name]}`, values);
  expect(JSON.stringify(rows)).not.toMatch(/billonce\.(is_|may_)/);
});

test.each([
  ['fail a bill whose PaymentIntent is live', `status = 'failed', due_at = NULL`, 'closed_bills'],
  ['swap a live PaymentIntent', `payment_intent = 'pi_other'`, 'while its PaymentIntent is live'],
  ['forget a live PaymentIntent', `payment_intent = NULL`, 'while its PaymentIntent is live'],
  ['change the amount under one', `amount_minor = 5`, 'while its PaymentIntent is live'],
  ['leave an open bill with no due time', `due_at = NULL`, 'never_forgotten'],
  [
    'make a move that is not listed',
    `status = 'refunded', due_at = NULL`,
    'cannot move from pending',
  ],
])('no query can %s', async (_, assignments, message) => {
  await expect((await readyBill()).set(assignments)).rejects.toThrow(message);
});

test('a paid bill cannot be reopened, and its moves are in its history and in the totals', async () => {
  const { key, run, set } = await readyBill();
  await set(`status = 'unknown'`);
  await foldRunningTotals(database, run);
  await set(`status = 'paid', due_at = NULL`);

  await expect(set(`status = 'pending', due_at = now()`)).rejects.toThrow('cannot move from paid');

  const history = await database.query(
    'SELECT to_status FROM billonce.bill_history WHERE bill_key = $1 ORDER BY version',
    [key],
  );
  expect(history.rows).toEqual([{ to_status: 'unknown' }, { to_status: 'paid' }]);
  expect(await totalsOf(database, run)).toEqual({
    counts: { paid: 1 },
    totals: { usd: { paid: 100 } },
  });
});

test('of many who claim and commit one attempt at once, one gets it', async () => {
  const { ticket } = await readyBill();
  const contend = async () => {
    await claimAttempts(database, [ticket, ticket]);
    return commitAttempts(database, [ticket, ticket]);
  };

  const results = await Promise.all(Array.from({ length: 8 }, contend));

  expect(results.flat().filter(Boolean)).toHaveLength(1);
});

test.each([
  [
    'the run is paused',
    `UPDATE billonce.runs SET state = 'paused', paused_by = 'operator' WHERE series = $1`,
  ],
  [
    'the database has been swapped since Stripe was searched',
    `UPDATE billonce.runs SET verified_in = 'other' WHERE series = $1`,
  ],
  [
    'the bill has moved on to another attempt',
    `UPDATE billonce.bills SET attempt = 2 WHERE key = $1`,
  ],
  [
    'the bill is being stopped',
    `UPDATE billonce.bills SET closing = '{"status":"skipped"}' WHERE key = $1`,
  ],
])('a claimed attempt is not committed once %s', async (_, change) => {
  const { key, ticket } = await readyBill();
  await claimAttempts(database, [ticket]);
  await database.query(change, [key]);

  expect(await commitAttempts(database, [ticket])).toEqual([undefined]);
});

test('a change that was decided on an old reading of a bill is not written', async () => {
  const { key } = await readyBill();
  const [bill] = await readBills(database, [key]);
  const change = (reason) => ({ bill: { ...bill, reason }, version: bill.version });

  expect(await saveBills(database, [change('first')])).toEqual([true]);
  expect(await saveBills(database, [change('stale')])).toEqual([false]);
  expect(await readBills(database, [key])).toMatchObject([{ reason: 'first' }]);
});

describe('an invoice', () => {
  /** A bill of another run, with a share of the customer's invoice of 100. */
  async function billFor(customer, status, amountMinor, more = {}) {
    const { run, key: other } = await readyBill();
    const key = `beside_${other}`;
    const details = {
      invoices: [{ hash: 'hash', reference: 'A', amountMinor, totalMinor: 100, ...more }],
    };
    await database.query(
      `INSERT INTO billonce.bills (key, run_id, customer, plan_id, amount_minor, currency, details, status, due_at, payment_intent)
       VALUES ($1, $2, $3, 'plan', abs($4::bigint), 'usd', $5, $6::text, billonce.first_due_at($6), CASE WHEN billonce.was_paid($6) THEN $1 END)`,
      [key, run.id, customer, amountMinor, details, status],
    );
    return (assignments) =>
      database.query(
        `UPDATE billonce.bills SET version = version + 1, ${assignments} WHERE key = $1`,
        [key],
      );
  }

  test('is on one open bill at most, whether that is made or reopened', async () => {
    const setFailed = await billFor('cus_open', 'failed', 40);
    await billFor('cus_open', 'held', 40);

    await expect(billFor('cus_open', 'pending', 40)).rejects.toThrow(
      'A of cus_open would be on two open bills',
    );
    await expect(setFailed(`status = 'pending', due_at = now()`)).rejects.toThrow('two open bills');
    await billFor('cus_open', 'pending', 40, { recurrence: 1 });
  });

  test('is never collected past its amount, net of what has gone back', async () => {
    const setPaid = await billFor('cus_sum', 'paid', 70);

    await expect(billFor('cus_sum', 'pending', 31)).rejects.toThrow('past its amount');
    await setPaid('refunded_minor = 1');
    await billFor('cus_sum', 'pending', 31);
  });

  test('is never credited past its amount', async () => {
    await billFor('cus_credit', 'pending', -60, { totalMinor: -100 });

    await expect(billFor('cus_credit', 'pending', -41, { totalMinor: -100 })).rejects.toThrow(
      'past its amount',
    );
    await billFor('cus_credit', 'pending', -40, { totalMinor: -100 });
  });

  test('is refused to the later of two writers', async () => {
    const outcomes = await Promise.allSettled([
      billFor('cus_race', 'pending', 50),
      billFor('cus_race', 'pending', 50),
    ]);

    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });
});
