import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { databaseUrl } from '../../embedded/addresses.js';
import { freePort } from '../../embedded/ports.js';
import { preparePostgres } from '../../embedded/postgres-server.js';
import { startProcess, stopProcess, untilReady } from '../../embedded/server-process.js';
import { runningServices } from '../../embedded/services.js';
import { startSimulator } from '../../simulator/server.js';
import { root } from '../support/checkout.js';
import { postgresProgram } from '../support/backup.js';
import { billonce } from '../support/cli.js';
import { createHome, exposedBy } from './test-home.js';

const psql = async (url, ...words) =>
  (await execa(await postgresProgram('psql'), ['--set=ON_ERROR_STOP=1', '-At', ...words, url]))
    .stdout;

const COUNTS = `--command=SELECT (SELECT count(*) FROM billonce.bills),
  (SELECT count(*) FROM billonce_vault.bills)`;

/** As 0.1.0 left a home in mid-run: one superuser, which owns both schemas. Gives its row counts. */
async function makeAsFirstRelease({ path }) {
  const [port, password] = [await freePort(), 'a'.repeat(64)];
  const credentials = { databasePassword: password, vaultToken: 'b', vaultWorkerToken: 'c' };
  mkdirSync(path, { recursive: true });
  writeFileSync(join(path, 'credentials.json'), JSON.stringify(credentials));
  const [folder, logFile] = [join(path, 'database'), join(path, 'first.log')];
  const environment = process.env;
  const server = await preparePostgres({ folder, port, password, logFile, environment });
  const started = startProcess(server, logFile);
  try {
    await untilReady('PostgreSQL', server, started);
    const url = databaseUrl(port, password);
    await psql(url, `--file=${join(root, 'test/fixtures/releases/0.1.0/dump.sql')}`);
    return await psql(url, COUNTS);
  } finally {
    await stopProcess(started.identity);
  }
}

test.each([
  ['a new home', async () => '0|0'],
  ['a home that 0.1.0 made', makeAsFirstRelease],
])("in %s, the worker's database user cannot touch the vault's schema", async (_, make) => {
  const [home, simulator] = [createHome(), await startSimulator()];
  onTestFinished(() => Promise.all([home.remove(), simulator.close()]));
  const counts = await make(home);

  for (const expected of [/^ledger: .*\nvault: /, /^ledger: up to date\nvault: up to date$/]) {
    const { stdout, stderr } = await billonce(['migrate'], home.env);
    expect(stdout, stderr).toMatch(expected);
  }
  await home.ensure(['vault'], { STRIPE_SECRET_KEY: 'sk_test_u', STRIPE_API_BASE: simulator.url });
  for (const forgery of [
    'UPDATE billonce_vault.bills SET amount_minor = 1',
    'DROP SCHEMA billonce_vault CASCADE',
    "ALTER USER billonce_vault PASSWORD 'mine'",
    'SET ROLE billonce_vault',
    'CREATE TABLE public.grants ()',
  ]) {
    await expect(home.query(forgery), forgery).rejects.toMatchObject({ code: '42501' });
  }
  expect(await exposedBy(home.pidOf('vault'))).toContain('postgres://billonce_vault:');
  expect((await billonce(['keys', 'list'], home.env)).exitCode).toBe(0);
  const { checks } = JSON.parse((await billonce(['doctor', '--json'], home.env)).stdout);
  expect(checks.filter(({ name }) => name.endsWith(' schema'))).toMatchObject([
    { status: 'ok' },
    { status: 'ok' },
  ]);

  // The superuser dumps and restores both schemas, and each goes back to its owner.
  const { databaseUsers } = JSON.parse(readFileSync(join(home.path, 'credentials.json'), 'utf8'));
  const admin = new URL(runningServices(home.env).DATABASE_URL);
  Object.assign(admin, { username: 'postgres', password: databaseUsers.postgres });
  const dump = join(home.parent, 'billonce.dump');
  const schemas = ['--schema=billonce', '--schema=billonce_vault'];
  await execa(await postgresProgram('pg_dump'), ['-Fc', ...schemas, `--file=${dump}`, admin.href]);
  await execa(await postgresProgram('pg_restore'), ['--clean', '-1', '-d', admin.href, dump]);
  expect(await psql(admin.href, COUNTS)).toBe(counts);
  const owners = `--command=SELECT DISTINCT nspname, owner::regrole::text FROM (
      SELECT relnamespace, relowner FROM pg_class UNION SELECT pronamespace, proowner FROM pg_proc
      UNION SELECT typnamespace, typowner FROM pg_type
    ) AS objects (schema, owner) JOIN pg_namespace ON oid = schema
    WHERE nspname LIKE 'billonce%' ORDER BY 1`;
  expect(await psql(admin.href, owners)).toBe('billonce|billonce\nbillonce_vault|billonce_vault');

  await billonce(['down'], home.env);
  expect((await billonce(['migrate'], home.env)).exitCode).toBe(0);
});
