import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { execa } from 'execa';
import pg from 'pg';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '../../embedded/ports.js';
import { findTemporal } from '../../embedded/programs/temporal.js';
import { signal } from '../../embedded/server-process.js';
import { prepareTemporal } from '../../embedded/temporal-server.js';
import { connectToSimulator } from '../../simulator/control.js';
import { RUN } from '../support/billing.js';
import { billonce } from '../support/cli.js';
import { waitUntil } from '../support/wait.js';
import { root } from '../support/checkout.js';
import { ownServers } from './servers.js';

const text = await readFile(join(root, 'docker-compose.yml'), 'utf8');

test("its services, run natively with the file's commands and settings, bill everyone once", async () => {
  const { folder, serve, serveBillonce, servePostgres } = await ownServers();
  await execa({ cwd: folder })`${join(root, 'deploy/make-env.sh')} --simulator`;
  const dotEnv = parseEnv(await readFile(join(folder, '.env'), 'utf8'));
  const ports = {};
  for (const port of [5432, 7233, 8233, 8420, 8421, 9464, 12111]) {
    ports[port] = await freePort(undefined, Object.values(ports));
  }
  /** A service with its variables filled in, and every address moved to a free port on loopback. */
  function service(name) {
    const filled = text
      .replace(
        /\$\{(\w+):([-?])([^}]*)\}/g,
        (_, variable, kind, fallback) =>
          dotEnv[variable] ??
          (kind === '-' ? fallback : expect.unreachable(`${variable} is unset`)),
      )
      .replace(/\b(postgres|temporal|vault|simulator)(?=:\d{4})|0\.0\.0\.0/g, '127.0.0.1')
      .replace(/\b\d{4,5}\b/g, (port) => ports[port] ?? port);
    const found = parse(filled, { merge: true }).services[name];
    const environment = Object.entries(found.environment ?? {}).map(([k, v]) => [k, v ?? '']);
    return { ...found, environment: Object.fromEntries(environment) };
  }
  function up(name, logName = name) {
    const { command, environment, healthcheck } = service(name);
    const [, program, ...args] = healthcheck.test;
    return serveBillonce(logName, command, environment, () => execa(program, args));
  }
  const cli = (...args) =>
    billonce(args, service('billonce').environment, { cwd: join(root, 'examples') });

  await servePostgres(service('postgres').environment, { port: ports[5432] });
  // Temporal's server on PostgreSQL comes only as an image, so its development server stands in.
  const where = { folder: join(folder, 'temporal'), port: ports[7233], uiPort: ports[8233] };
  await serve('temporal', await prepareTemporal({ ...where, environment: process.env }));
  await createNamespace(folder, service('temporal-namespace').environment);
  await createNamespace(folder, service('temporal-namespace').environment);
  await Promise.all([up('simulator'), up('vault')]);
  const firstWorker = await up('worker');
  ports[9464] = await freePort(undefined, Object.values(ports));
  await Promise.all([up('worker', 'second-worker'), up('console')]);

  const stripe = connectToSimulator(`http://127.0.0.1:${ports[12111]}`);
  await stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.confirm' });
  const doctor = await cli('doctor');
  const running = cli('run', 'bills.csv', '--period', RUN.period, '--yes', '--json');
  await waitUntil(() => stripe.heldCount());
  signal(firstWorker, 'SIGKILL');
  await stripe.clearFaults();
  const run = await running;

  expect(doctor.exitCode, doctor.stdout).toBe(0);
  expect(run.exitCode, run.stderr).toBe(0);
  expect((await cli('migrate')).stdout).toBe('ledger: up to date');
  const owing = (await readFile(join(root, 'examples/bills.csv'), 'utf8')).match(
    /^cus_\w+(?=,(?!0\.00))/gm,
  );
  expect((await stripe.payments()).map(({ customer }) => customer).sort()).toEqual(owing.sort());

  const signIn = await fetch(`http://127.0.0.1:${ports[8421]}/runs`);
  expect(await signIn.text()).toContain('Sign in');

  const asWorker = new pg.Pool({ connectionString: service('worker').environment.DATABASE_URL });
  const forged = asWorker.query('UPDATE billonce_vault.bills SET amount_minor = 1');
  await expect(forged.finally(() => asWorker.end())).rejects.toThrow('permission denied');
});

/** The namespace job, with a `temporal` on its PATH. */
async function createNamespace(folder, environment) {
  const { command, args } = await findTemporal(process.env);
  const bin = join(folder, 'bin');
  await mkdir(bin, { recursive: true });
  const script = `#!/bin/sh\nexec ${[command, ...args].map((word) => `'${word}'`).join(' ')} "$@"\n`;
  await writeFile(join(bin, 'temporal'), script, { mode: 0o755 });
  const env = { ...environment, HOME: folder, PATH: `${bin}:${process.env.PATH}` };
  await execa({ env, extendEnv: false })`sh ${join(root, 'deploy/temporal-namespace.sh')}`;
}
