import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Database, openDatabase } from '../../../core/platform/database.js';
import { readRows } from '../../../core/sources/read-rows.js';
import { createTestDatabase } from '../../support/database.js';
import { problemAt, read, refusal } from '../sources/sources.js';

let url: string;
let database: Database;

beforeAll(async () => {
  url = await createTestDatabase();
  database = openDatabase(url, { application_name: 'test' });
  await database.query(`
    CREATE TABLE owed AS
    SELECT 'cus_' || n AS customer, 1.250::numeric AS amount, 'usd' AS currency
    FROM generate_series(1, 5000) n`);
});
afterAll(() => database.end());

const query = (text: string) => ({ kind: 'sql', url, query: text }) as const;

it('reads numerics exactly, and refuses a fraction of a cent', async () => {
  const { rows, problems } = await read(
    query(`SELECT 'cus_A' AS customer, amount, 'usd' AS currency,
             9007199254740993 AS reference, NULL AS description, 'pro' AS "metadata.plan"
           FROM unnest(ARRAY[19.9900, 1.250, 98.9009, NULL]) amount;`),
  );
  expect(rows).toMatchObject([
    { amountMinor: 1_999, reference: '9007199254740993', metadata: { plan: 'pro' } },
    { amountMinor: 125, description: null },
  ]);
  expect(problems).toEqual([problemAt(3, 'never rounded'), problemAt(4, 'missing')]);
});

it('sees one snapshot while the table changes', async () => {
  await database.query('CREATE TABLE changing AS TABLE owed');
  const amounts: number[] = [];
  for await (const batch of readRows(query('TABLE changing'), {}).batches) {
    amounts.push(...batch.map((row) => row.amountMinor));
    await database.query('UPDATE changing SET amount = 9');
  }
  expect(amounts).toEqual(Array(5_000).fill(125));
});

it.each([
  ['DELETE FROM owed RETURNING *', 'read-only'],
  ['COMMIT; DELETE FROM owed', 'multiple commands'],
  ['SELECT * FROM nowhere', '"nowhere" does not exist'],
  ['SELECT * FROM owed WHERE false', 'no rows'],
])('refuses %s and changes nothing', async (text, cause) => {
  await expect(read(query(text))).rejects.toMatchObject(refusal(cause));
  expect((await database.query('SELECT count(*) FROM owed')).rows).toEqual([{ count: 5_000 }]);
});

const READERS = `pg_stat_activity WHERE datname = current_database() AND application_name = 'billonce'`;

it('fails, rather than end early, when the connection is lost midway', async () => {
  const batches = readRows(query('TABLE owed'), {}).batches[Symbol.asyncIterator]();
  await batches.next();
  await database.query(`SELECT pg_terminate_backend(pid, 5000) FROM ${READERS}`);
  await expect(batches.next()).rejects.toMatchObject(refusal('failed'));
});

it('closes its connection when the reader stops early', async () => {
  const batches = readRows(query('TABLE owed'), {}).batches[Symbol.asyncIterator]();
  await batches.next();
  await batches.return?.();
  await expect.poll(async () => (await database.query(`SELECT FROM ${READERS}`)).rowCount).toBe(0);
});
