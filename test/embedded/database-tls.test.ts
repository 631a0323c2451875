import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openDatabase } from '../../core/platform/database.js';
import { ownServers } from '../release/servers.js';
import { makeCertificates } from '../support/certificates.js';
import { billonce } from '../support/cli.js';
import { createTestDatabase } from '../support/database.js';
import { waitUntil } from '../support/wait.js';

async function query(url, sql) {
  const database = openDatabase(url);
  return (await database.query(sql).finally(() => database.end())).rows;
}

/** How the URL connects, or why it does not. */
const transport = (url) =>
  query(url, 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()').then(
    ([{ ssl }]) => (ssl ? 'tls' : 'plain'),
    (error) => error.message,
  );

test('a server with a certificate of its own is reached as libpq would reach it', async () => {
  const { folder, servePostgres } = await ownServers();
  const { cert, key, clientCert: otherCert } = await makeCertificates(folder);
  const passwords = { LEDGER_PASSWORD: 'l', VAULT_PASSWORD: 'v', TEMPORAL_PASSWORD: 't' };
  const args = ['--ssl=on', `--ssl_cert_file=${cert}`, `--ssl_key_file=${key}`];
  const byAddress = (await servePostgres(passwords, { args })).replace(/\?.*/, '');
  const byName = byAddress.replace('127.0.0.1', 'localhost');
  const untrusted = expect.stringMatching(/self.signed certificate/);

  for (const [url, expected] of [
    [`${byAddress}?sslmode=require`, 'tls'],
    [`${byAddress}?application_name=a%20b&sslmode=prefer`, 'tls'],
    [byAddress, 'tls'],
    [`${byAddress}?sslmode=allow`, 'plain'],
    [`${byAddress}?sslmode=disable`, 'plain'],
    [`${byAddress}?sslmode=no-verify`, 'tls'],
    [`${byAddress}?sslmode=require&sslrootcert=${otherCert}`, untrusted],
    [`${byAddress}?sslmode=verify-ca&sslrootcert=${cert}`, 'tls'],
    [`${byAddress}?sslmode=verify-full&sslrootcert=${cert}`, expect.stringContaining('altnames')],
    [`${byName}?sslmode=verify-full&sslrootcert=${cert}`, 'tls'],
    [`${byName}?sslmode=verify-full`, untrusted],
    [`${byName}?sslmode=verify-ca`, untrusted],
    [`${byName}?sslrootcert=system`, untrusted],
    [`${byName}?ssl=true`, untrusted],
    [`${byName}?sslmode=verify_full`, expect.stringContaining('sslmode must be one of')],
  ]) {
    expect.soft(await transport(url), url).toEqual(expected);
  }

  vi.stubEnv('PGSSLMODE', 'verify-full');
  expect.soft(await transport(byName)).toEqual(untrusted);
  vi.stubEnv('PGSSLROOTCERT', cert);
  expect.soft(await transport(byName)).toBe('tls');
  vi.unstubAllEnvs();

  for (const [suffix, remedy] of [
    ['sslmode=verify-full', /certificate.*sslrootcert/],
    [`sslmode=verify-full&sslrootcert=${cert}`, /host name.*certificate/],
    [`sslrootcert=${folder}/missing.crt`, /sslrootcert/],
  ]) {
    const { stdout } = await billonce(['doctor', '--json'], {
      DATABASE_URL: `${byAddress}?${suffix}`,
    });
    const finding = JSON.parse(stdout).checks.find(({ name }) => name === 'database');
    expect.soft(finding.remedy).toMatch(remedy);
    expect.soft(finding.remedy).not.toContain('password');
  }

  const rules = join(folder, 'postgres/data/pg_hba.conf');
  await writeFile(rules, (await readFile(rules, 'utf8')).replace(/^host /gm, 'hostssl '));
  await query(byAddress, 'SELECT pg_reload_conf()');
  await waitUntil(async () =>
    /no encryption/.test(await transport(`${byAddress}?sslmode=disable`)),
  );
  expect(await transport(`${byAddress}?sslmode=allow`)).toBe('tls');
});

test('a server without TLS is used only if the URL allows it', async () => {
  const url = (await createTestDatabase()).replace(/\?.*/, '');
  expect(await transport(url)).toBe('plain');
  expect(await transport(`${url}?sslmode=prefer`)).toBe('plain');
  expect(await transport(`${url}?sslmode=require`)).toContain('does not support SSL');

  const database = openDatabase(url, { max: 2 });
  const answers = await Promise.all([1, 2, 3, 4, 5].map((n) => database.query(`SELECT ${n} AS n`)));
  await database.end();
  expect(answers.map(({ rows }) => rows[0].n)).toEqual([1, 2, 3, 4, 5]);
});
