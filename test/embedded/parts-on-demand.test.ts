import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { runningServices } from '../../embedded/services.js';
import { startSimulator } from '../../simulator/server.js';
import { billonce } from '../support/cli.js';
import { createTestDatabase } from '../support/database.js';
import { temporalAddress } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { createHome, isLive } from './test-home.js';

let simulator: Awaited<ReturnType<typeof startSimulator>>;
let stripe: Record<string, string>;

beforeAll(async () => {
  simulator = await startSimulator();
  stripe = { STRIPE_SECRET_KEY: 'sk_test_onDemand', STRIPE_API_BASE: simulator.url };
});
afterAll(() => simulator.close());

describe('a home whose parts are asked for one by one', () => {
  const home = createHome();
  const listKeys = (settings = {}) => billonce(['keys', 'list'], { ...home.env, ...settings });
  afterAll(() => home.remove());

  test('the database starts alone, with no Stripe key', async () => {
    const settings = await home.ensure(['database']);
    expect(Object.keys(home.services())).toEqual(['database', 'supervisor']);
    expect(settings).toEqual(runningServices(home.env));
    expect(settings.TEMPORAL_ADDRESS).toBeUndefined();
    expect(await home.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test('the vault is not started without a Stripe key', async () => {
    const { exitCode, stderr } = await listKeys();
    expect(exitCode).toBe(2);
    expect(stderr).toContain('Set STRIPE_SECRET_KEY');
  });

  test('a part that cannot start gives its reason, and binds no later command', async () => {
    const tokens = { BILLONCE_VAULT_TOKEN: 'same', BILLONCE_VAULT_WORKER_TOKEN: 'same' };
    const { exitCode, stderr } = await listKeys({ ...stripe, ...tokens });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/Could not start the vault[^]*must be set, and differ/);
  });

  test('of two commands with different keys, one adds the vault and the other is refused', async () => {
    const before = home.services();
    const keys = ['sk_test_first', 'sk_test_second'];
    const outcomes = await Promise.allSettled(
      keys.map((key) => home.ensure(['database', 'vault'], { ...stripe, STRIPE_SECRET_KEY: key })),
    );
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    stripe.STRIPE_SECRET_KEY = keys[outcomes.findIndex(({ status }) => status === 'fulfilled')]!;
    expect(home.services()).toEqual({ ...before, vault: expect.objectContaining({ ready: true }) });
  });

  test.each([
    ['STRIPE_SECRET_KEY', () => 'sk_test_another'],
    ['STRIPE_API_BASE', () => `${simulator.url}/another`],
    ['BILLONCE_STRIPE_RATE', () => '3'],
    ['BILLONCE_STRIPE_CONCURRENCY', () => '3'],
    ['BILLONCE_VAULT_TOKEN', () => 'another'],
    ['BILLONCE_VAULT_URL', () => simulator.url],
    ['DATABASE_URL', createTestDatabase],
  ])('a command with another %s is refused', async (name, makeValue) => {
    const value = await makeValue();
    const { exitCode, stderr } = await listKeys({ ...stripe, [name]: value });
    expect(exitCode).toBe(2);
    expect(stderr).toContain('billonce down');
    expect(stderr).toContain(`${name} is not what`);
    expect(stderr).not.toContain(value);
  });

  test('a command with the same settings, or with no Stripe key, uses the running vault', async () => {
    for (const settings of [{ ...stripe, STRIPE_API_BASE: `${simulator.url}/` }, {}]) {
      const { exitCode, stderr } = await listKeys(settings);
      expect(exitCode, stderr).toBe(0);
      expect(stderr).not.toContain('Starting');
    }
  });

  test('the supervisor starts nothing for a caller without its token', async () => {
    const url = `http://127.0.0.1:${home.services().supervisor!.port}`;
    const body = JSON.stringify({ parts: ['temporal'], environment: {} });
    expect((await fetch(url, { method: 'POST', body })).status).toBe(401);
  });

  test('a log that grows large is set aside', async () => {
    const { logFile } = home.services().vault!;
    truncateSync(logFile, 11 * 2 ** 20);
    await waitUntil(() => statSync(logFile).size < 2 ** 20);
    expect(existsSync(`${logFile}.1`)).toBe(true);
  });

  test("a killed supervisor's parts are adopted, and restarted when they die", async () => {
    const { database, vault } = home.services();
    await home.kill('supervisor');
    expect((await listKeys()).exitCode).toBe(0);
    expect(home.services()).toMatchObject({ database, vault, supervisor: { ready: true } });

    // The key died with the supervisor. The next command that has it hands it over.
    expect((await listKeys(stripe)).exitCode).toBe(0);
    for (const part of ['database', 'vault'] as const) {
      await home.kill(part);
      await home.untilReady(part);
    }
    expect((await listKeys()).exitCode).toBe(0);
  });

  test('a part whose port was taken while it was down moves to another', async () => {
    const { port } = home.services().database!;
    await billonce(['down'], home.env);
    const squatter = createServer().listen(port, '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await once(squatter, 'listening');

    await home.ensure(['database']);
    expect(home.services().database!.port).not.toBe(port);
    expect(await home.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test('the services end when their home is deleted', async () => {
    const pids = home.pids();
    rmSync(home.path, { recursive: true, maxRetries: 5 });
    await waitUntil(() => !pids.some(isLive));
  });
});

function newHome() {
  const home = createHome();
  onTestFinished(() => home.remove());
  return home;
}

test("the user's own database is used in place of the embedded one", async () => {
  const home = newHome();
  const DATABASE_URL = await createTestDatabase();
  expect(await home.ensure(['vault'], { ...stripe, DATABASE_URL })).toMatchObject({ DATABASE_URL });
  expect(Object.keys(home.services())).toEqual(['vault', 'supervisor']);
  await expect(home.ensure(['database'])).rejects.toThrow('billonce down');
});

test('with every server brought by the user, nothing starts and no home is made', async () => {
  const home = newHome();
  const own = {
    DATABASE_URL: await createTestDatabase(),
    TEMPORAL_ADDRESS: temporalAddress(),
    BILLONCE_VAULT_URL: simulator.url,
  };
  const settings = await home.ensure(['database', 'temporal', 'vault', 'worker'], own);
  expect(settings).toMatchObject(own);
  expect(settings.BILLONCE_VAULT_TOKEN).toBeUndefined();
  expect(existsSync(home.path)).toBe(false);
});

test('down in the middle of a start fails the start, and leaves nothing running', async () => {
  const home = newHome();
  const starting = billonce(['up'], { ...home.env, ...stripe });
  await waitUntil(() => home.services().database);
  const pids = home.pids();
  expect((await billonce(['down'], home.env)).exitCode).toBe(0);
  expect(await starting).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('were stopped'),
  });
  expect(pids.filter(isLive)).toEqual([]);
  expect(home.services()).toEqual({});
});

test('down spares a process that was given the pid of a dead part', async () => {
  const home = newHome();
  await home.ensure(['vault'], { ...stripe, DATABASE_URL: await createTestDatabase() });
  const vault = home.pidOf('vault');
  const bystander = spawn('sleep', ['600']);
  onTestFinished(() => void bystander.kill());
  await home.kill('supervisor');

  const stateFile = join(home.path, 'state.json');
  const state = JSON.parse(readFileSync(stateFile, 'utf8'));
  state.supervisor.process.pid = bystander.pid;
  state.parts.worker = { ...state.parts.vault, process: state.supervisor.process };
  writeFileSync(stateFile, JSON.stringify(state));

  expect((await billonce(['down'], home.env)).exitCode).toBe(0);
  expect(isLive(vault)).toBe(false);
  expect(isLive(bystander.pid!)).toBe(true);
});

test('a home that cannot be used is refused with what to do', async () => {
  const home = newHome();
  mkdirSync(home.path, { recursive: true });
  writeFileSync(join(home.path, 'file'), '');
  for (const path of [join(home.path, 'file'), join(home.path, 'a'.repeat(200), 'b'.repeat(200))]) {
    const { exitCode, stderr } = await billonce(['up'], { ...stripe, BILLONCE_HOME: path });
    expect(exitCode).toBe(2);
    expect(stderr).toContain('Set BILLONCE_HOME');
  }
});
