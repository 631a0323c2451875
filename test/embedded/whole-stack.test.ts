import { readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PARTS } from '../../embedded/parts.js';
import { runningServices } from '../../embedded/services.js';
import { startSimulator } from '../../simulator/server.js';
import { billonce } from '../support/cli.js';
import { temporalAddress as sharedTemporal } from '../support/temporal.js';
import { createHome, exposedBy, isLive, listeningAddresses } from './test-home.js';

const STRIPE_KEY = 'sk_test_wholeStack';
const LOOPBACK_IN_PROC = '0100007F';

// One stack serves every test, in order, because each start costs seconds.
describe('the embedded services', () => {
  const home = createHome();
  let simulator: Awaited<ReturnType<typeof startSimulator>>;
  let ups: Awaited<ReturnType<typeof up>>[];

  const up = () => billonce(['up', '--json'], home.env, { cwd: home.parent });

  async function withTemporal<Result>(use: (client: Client) => Promise<Result>) {
    const connection = await Connection.connect({
      address: runningServices(home.env).TEMPORAL_ADDRESS,
    });
    return use(new Client({ connection })).finally(() => connection.close());
  }

  beforeAll(async () => {
    simulator = await startSimulator();
    const dotEnv = `STRIPE_SECRET_KEY=${STRIPE_KEY}\nSTRIPE_API_BASE=${simulator.url}\n`;
    writeFileSync(join(home.parent, '.env'), dotEnv);
    ups = await Promise.all([up(), up()]);
  });

  afterAll(async () => {
    await home.remove();
    await simulator.close();
  });

  test('two commands that start at once get one stack', async () => {
    for (const { exitCode, stderr } of ups) expect(exitCode, stderr).toBe(0);
    const [first, second] = ups.map(({ stdout }) => JSON.parse(stdout));
    expect(second).toEqual(first);
    expect(Object.keys(first.services)).toEqual([...PARTS, 'supervisor']);
    expect(ups.map(({ stderr }) => stderr).join()).toContain('billonce down');
    expect(first.temporalAddress).toMatch(/^127\.0\.0\.1:\d+$/);
    for (const url of [`${first.vaultUrl}/healthz`, first.temporalUiUrl, first.consoleUrl]) {
      expect((await fetch(url)).status).toBe(200);
    }
  });

  test.runIf(process.platform === 'linux')('every socket listens on loopback alone', () => {
    const addresses = home.pids().flatMap(listeningAddresses);
    expect(addresses.length).toBeGreaterThan(PARTS.length);
    expect(new Set(addresses)).toEqual(new Set([LOOPBACK_IN_PROC]));
  });

  test('only the vault holds the Stripe key, and only it and the console the admin token', async () => {
    const { BILLONCE_VAULT_TOKEN, BILLONCE_VAULT_WORKER_TOKEN, DATABASE_URL } = runningServices(
      home.env,
    );
    const holdersOf = async (secret: string) => {
      const holders = [];
      for (const [name, { pid }] of Object.entries(home.services())) {
        if ((await exposedBy(pid)).includes(secret)) holders.push(name);
      }
      return holders;
    };
    expect(await holdersOf(STRIPE_KEY)).toEqual(['vault']);
    expect(await holdersOf(BILLONCE_VAULT_TOKEN!)).toEqual(['vault', 'console']);
    expect(await holdersOf(BILLONCE_VAULT_WORKER_TOKEN!)).toEqual(['vault', 'worker']);
    const { databaseUsers } = JSON.parse(readFileSync(join(home.path, 'credentials.json'), 'utf8'));
    expect(await holdersOf(databaseUsers.billonce_vault)).toEqual(['vault']);
    expect(await holdersOf(databaseUsers.postgres)).toEqual([]);

    const filesWith = (secret: string) =>
      readdirSync(home.path, { recursive: true, encoding: 'utf8' }).filter((name) => {
        const path = join(home.path, name);
        return (
          statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(secret)
        );
      });
    expect(filesWith(STRIPE_KEY)).toEqual([]);
    for (const secret of [
      BILLONCE_VAULT_TOKEN!,
      BILLONCE_VAULT_WORKER_TOKEN!,
      new URL(DATABASE_URL!).password,
      ...Object.values(databaseUsers),
    ]) {
      expect(filesWith(secret)).toEqual(['credentials.json']);
      expect(ups[0]!.stdout + ups[0]!.stderr).not.toContain(secret);
    }
    for (const file of ['credentials.json', 'state.json']) {
      expect(statSync(join(home.path, file)).mode & 0o777).toBe(0o600);
    }
  });

  test('a command that names another Temporal than the worker uses is refused', async () => {
    const { exitCode, stderr } = await billonce(['up'], {
      ...home.env,
      TEMPORAL_ADDRESS: sharedTemporal(),
    });
    expect(exitCode).toBe(2);
    expect(stderr).toContain('TEMPORAL_ADDRESS is not what the worker was started with');
  });

  test('a plan has its address in the console, which only `up` holds to its settings', async () => {
    const { consoleUrl } = JSON.parse(ups[0]!.stdout);
    await simulator.control.generateCustomers({ count: 1 });
    writeFileSync(join(home.parent, 'bills.csv'), 'customer,amount,currency\ncus_0,10.00,usd\n');
    const other = { ...home.env, BILLONCE_OIDC_CLIENT_ID: 'other' };
    const period = new Date().toISOString().slice(0, 7);
    const [planned, refused] = await Promise.all([
      billonce(['plan', 'bills.csv', '--period', period, '--json'], other, { cwd: home.parent }),
      billonce(['up'], other),
    ]);
    const { planId, url } = JSON.parse(planned.stdout);
    expect(url).toBe(`${consoleUrl}/plans/${planId}`);
    expect((await fetch(url)).url).toContain('/sign-in?next=');
    expect(refused.stderr).toContain('BILLONCE_OIDC_CLIENT_ID is not what the console was started');
  });

  test('`up` asks no console of a supervisor that knows of none', async () => {
    const file = join(home.path, 'state.json');
    const state = JSON.parse(readFileSync(file, 'utf8'));
    delete state.supervisor.parts;
    delete state.parts.console;
    const before = readFileSync(file);
    writeFileSync(file, JSON.stringify(state));
    const { stdout, stderr } = await up().finally(() => writeFileSync(file, before));
    expect(stderr).toContain('An older billonce runs here');
    expect(JSON.parse(stdout).consoleUrl).toBeNull();
  });

  test('every part that is killed comes back on its port', async () => {
    await home.query('CREATE TABLE billonce.kept AS SELECT 42 AS answer');
    await withTemporal(({ workflow }) =>
      workflow.start('kept', { workflowId: 'kept', taskQueue: 'nobody' }),
    );
    const before = home.services();
    await Promise.all(PARTS.map((part) => home.kill(part)));
    for (const part of PARTS) {
      await home.untilReady(part);
      expect(home.services()[part]!.port).toBe(before[part]!.port);
    }
    expect(home.pidOf('supervisor')).toBe(before.supervisor!.pid);
  });

  test('down stops everything, the worker first, even with a frozen part and no supervisor', async () => {
    const pids = home.pids();
    const worker = home.pidOf('worker');
    await home.kill('supervisor');
    process.kill(home.pidOf('vault'), 'SIGSTOP');

    const others = (['database', 'temporal', 'vault'] as const).map(home.pidOf);
    let workerWentFirst = true;
    const watch = setInterval(
      () => (workerWentFirst &&= others.every(isLive) || !isLive(worker)),
      5,
    );
    const down = await billonce(['down'], home.env);
    clearInterval(watch);

    expect(down.exitCode, down.stderr).toBe(0);
    expect(pids.filter(isLive)).toEqual([]);
    expect(workerWentFirst).toBe(true);
    expect((await billonce(['down'], home.env)).stderr).toContain('No embedded service is running');
  });

  test('a later start has the same addresses and the same data', async () => {
    const { vaultUrl, temporalAddress, temporalUiUrl, consoleUrl } = JSON.parse(ups[0]!.stdout);
    expect(JSON.parse((await up()).stdout)).toMatchObject({
      vaultUrl,
      temporalAddress,
      temporalUiUrl,
      consoleUrl,
    });
    expect(await home.query('SELECT answer FROM billonce.kept')).toEqual([{ answer: 42 }]);
    const kept = await withTemporal(({ workflow }) => workflow.getHandle('kept').describe());
    expect(kept.status.name).toBe('RUNNING');

    const pids = home.pids();
    expect((await billonce(['down'], home.env)).exitCode).toBe(0);
    expect(pids.filter(isLive)).toEqual([]);
  });
});
