// What the vault costs: each figure is taken beside the same requests sent straight to a simulator.
import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { Pool } from 'undici';
import { DAY_MS } from '../platform/duration.js';
import type { Environment } from '../platform/settings.js';
import { printTable } from '../scripts/output/table.js';
import { print } from '../scripts/output/terminal.js';
import { connectToSimulator } from '../simulator/control.js';
import { databaseUrl, httpUrl } from '../stack/addresses.js';
import { basicEnvironment } from '../stack/environment.js';
import { freePort } from '../stack/ports.js';
import { preparePostgres } from '../stack/postgres-server.js';
import {
  type Server,
  signal,
  startProcess,
  stopProcess,
  untilReady,
} from '../stack/server-process.js';
import { VaultClient } from '../vault/client.js';
import { MAX_BILLS_PER_PAGE } from '../vault/protocol.js';

const { values: options } = parseArgs({
  options: {
    writes: { type: 'string', default: '20000' },
    'paced-seconds': { type: 'string', default: '15' },
  },
});
const WRITES = Number(options.writes);
const PACED_SECONDS = Number(options['paced-seconds']);
const LATENCY_SAMPLES = Math.ceil(WRITES / 10);
const WARM_UP_WRITES = 3000;
const CALLERS = 200;
const PACED_RATES = [20, 200];
const UNPACED = 1_000_000;
const STRIPE_KEY = 'sk_test_benchmark';
const ADMIN_TOKEN = randomUUID();
const CONFIRMATION = 'payment_method=pm_card_visa&off_session=true';
const ROOT = fileURLToPath(new URL('..', import.meta.url));

const folder = await mkdtemp(join(tmpdir(), 'billonce-bench-'));
const cleanups: (() => Promise<unknown>)[] = [() => rm(folder, { recursive: true, force: true })];

async function serve(name: string, server: Server): Promise<void> {
  const started = startProcess(server, join(folder, `${name}.log`));
  const { identity } = started;
  if (identity) {
    cleanups.push(() => stopProcess(identity, 5000));
    // A crash, such as a closed pipe, skips the cleanups.
    process.once('exit', () => signal(identity, 'SIGINT'));
  }
  await untilReady(name, server, started);
}

async function serveCommand(name: string, settings: Environment = {}): Promise<string> {
  const port = await freePort();
  await serve(name, {
    command: process.execPath,
    args: [
      ...['--import', import.meta.resolve('tsx'), join(ROOT, 'scripts/billonce.ts')],
      ...[name, '--port', String(port)],
    ],
    // Away from the developer's .env.
    cwd: folder,
    env: { ...basicEnvironment(), ...settings },
    isReady: () => fetch(`${httpUrl(port)}/healthz`).then(Boolean, () => false),
  });
  return httpUrl(port);
}

async function servePostgres(): Promise<string> {
  const [port, password] = [await freePort(), randomUUID()];
  const server = await preparePostgres({
    folder: join(folder, 'postgres'),
    logFile: join(folder, 'postgres.log'),
    port,
    password,
    environment: process.env,
  });
  await serve('postgres', server);
  return databaseUrl(port, password);
}

/** Pays the customer with this number, and says whether Stripe's rate limit let it. */
type Pay = (customer: number) => Promise<boolean>;

function payer(url: string, key: string, steps: 1 | 2): Pay {
  const pool = new Pool(url);
  cleanups.push(() => pool.destroy());
  async function post(path: string, idempotencyKey: string, body: string): Promise<string | null> {
    const headers = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/x-www-form-urlencoded',
      'idempotency-key': idempotencyKey,
    };
    const answer = await pool.request({ method: 'POST', path, headers, body });
    const text = await answer.body.text();
    if (answer.statusCode === 200) return (JSON.parse(text) as { id: string }).id;
    if (answer.headers['stripe-rate-limited-reason']) return null;
    throw new Error(`${answer.statusCode}: ${text}`);
  }
  return async (n) => {
    const terms = `amount=1000&currency=usd&customer=cus_${n}`;
    const form = `${terms}&${steps === 1 ? `confirm=true&${CONFIRMATION}` : `metadata[billonce_key]=bill${n}`}`;
    const id = await post('/v1/payment_intents', `${n}:create`, form);
    if (id === null || steps === 1) return id !== null;
    return (await post(`/v1/payment_intents/${id}/confirm`, `${n}:confirm`, CONFIRMATION)) !== null;
  };
}

let nextCustomer = 0;

async function paymentsASecond(pay: Pay, count: number, callers = CALLERS): Promise<number> {
  const end = nextCustomer + count;
  const startedAt = performance.now();
  const caller = async (): Promise<void> => {
    while (nextCustomer < end) {
      const customer = nextCustomer++;
      while (!(await pay(customer)));
    }
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return count / ((performance.now() - startedAt) / 1000);
}

/** One payment at a time, taking the payers in turn so that all meet the same noise. */
async function latenciesMs(payers: Pay[]): Promise<{ median: number; p99: number }[]> {
  const samples = payers.map((): number[] => []);
  for (let round = 0; round < LATENCY_SAMPLES; round++) {
    for (const [index, pay] of payers.entries()) {
      samples[index]!.push(1000 / (await paymentsASecond(pay, 1, 1)));
    }
  }
  return samples.map((times) => {
    const at = (share: number): number => times[Math.floor(times.length * share)]!;
    times.sort((a, b) => a - b);
    return { median: at(0.5), p99: at(0.99) };
  });
}

async function main(): Promise<void> {
  const [DATABASE_URL, stripeUrl] = [await servePostgres(), await serveCommand('simulator')];
  const simulator = connectToSimulator(stripeUrl);
  const serveVault = (rate: number): Promise<string> =>
    serveCommand('vault', {
      DATABASE_URL,
      STRIPE_SECRET_KEY: STRIPE_KEY,
      STRIPE_API_BASE: stripeUrl,
      BILLONCE_VAULT_TOKEN: ADMIN_TOKEN,
      BILLONCE_VAULT_WORKER_TOKEN: 'worker',
      BILLONCE_STRIPE_RATE: String(rate),
    });
  const vaultUrl = await serveVault(UNPACED);
  const admin = new VaultClient(vaultUrl, ADMIN_TOKEN);

  const pacedPayments = PACED_RATES.reduce((sum, rate) => sum + rate * PACED_SECONDS, 0);
  const customers = 3 * (WRITES + LATENCY_SAMPLES) + 4 * WARM_UP_WRITES + pacedPayments + 2;
  await simulator.generateCustomers({ count: customers });
  const expires_at = new Date(Date.now() + DAY_MS).toISOString();
  await admin.openGrant('benchmark', { kind: 'payments', expires_at });
  for (let first = 0; first < customers; first += MAX_BILLS_PER_PAGE) {
    const page = Array.from({ length: MAX_BILLS_PER_PAGE }, (_, index) => first + index);
    const bills = page.map((n) => ({ key: `bill${n}`, customer: `cus_${n}` }));
    await admin.putGrantBills(
      'benchmark',
      bills.map((b) => ({ ...b, amount: 1000, currency: 'usd' })),
    );
  }
  const grantKey = (await admin.mintGrantKey('benchmark')).vault_key;
  const { vault_key: defaultKey } = await admin.mintKey({
    label: 'benchmark',
    allowed_endpoints: ['/v1/payment_intents'],
    daily_usd_cap: 1e9,
  });

  const [direct, metered] = [payer(stripeUrl, STRIPE_KEY, 1), payer(vaultUrl, defaultKey, 1)];
  const [directTwice, granted] = [payer(stripeUrl, STRIPE_KEY, 2), payer(vaultUrl, grantKey, 2)];
  for (const pay of [direct, metered, directTwice, granted]) {
    await paymentsASecond(pay, WARM_UP_WRITES);
  }
  const [bare, through] = await latenciesMs([direct, metered]);
  const row = (name: string, without: number, within: number, digits: number): string[] => [
    name,
    ...[without, within, within - without].map((figure) => figure.toFixed(digits)),
    (within / without).toFixed(2),
  ];
  const writesASecond = async (pay: Pay, steps: number): Promise<number> =>
    steps * (await paymentsASecond(pay, Math.floor(WRITES / steps)));

  print(`${cpus().length} cores (${process.arch}), Node ${process.version}, fsync on`);
  printTable(
    ['One key', 'Direct', 'Vault', 'Difference', 'Ratio'],
    [
      row('Median latency, ms (target: 2 more)', bare!.median, through!.median, 2),
      row('99th percentile, ms', bare!.p99, through!.p99, 2),
      row(
        'One-step writes a second (target: 1500)',
        await writesASecond(direct, 1),
        await writesASecond(metered, 1),
        0,
      ),
      row(
        'Two-step writes a second, under a grant',
        await writesASecond(directTwice, 2),
        await writesASecond(granted, 2),
        0,
      ),
    ],
    ['Direct', 'Vault', 'Difference', 'Ratio'],
  );

  const paced = [];
  for (const rate of PACED_RATES) {
    const pay = payer(await serveVault(rate), grantKey, 2);
    await paymentsASecond(pay, 1);
    await simulator.configure({ limits: { endpointPerSecond: rate } });
    const before = await simulator.stats();
    const held = await paymentsASecond(pay, rate * PACED_SECONDS, rate);
    const after = await simulator.stats();
    const limited = (after.rateLimited - before.rateLimited) / (after.requests - before.requests);
    paced.push([rate, `${((100 * held) / rate).toFixed(1)}%`, `${(100 * limited).toFixed(2)}%`]);
  }
  print();
  printTable(['Rate and limit', 'Held (target: 97%)', '429s (target: under 0.5%)'], paced);

  const paid = await simulator.payments();
  if (paid.length !== nextCustomer || new Set(paid.map((p) => p.customer)).size !== nextCustomer) {
    throw new Error(
      `${nextCustomer} customers should have paid once, but ${paid.length} payments were made`,
    );
  }
  print();
  print(`By the simulator's books, each of ${nextCustomer} customers paid once.`);
}

try {
  await main();
} finally {
  while (cleanups.length > 0) await cleanups.pop()?.();
}
