// Usage: npx tsx bench/plan.ts [--next-month] [ROWS...]
//
// Times `makePlan` on a CSV of one invoice for each customer, on a PostgreSQL of its own with the
// embedded settings. Stripe's answers are made up in memory: its network time is left out, but
// storing and matching the customers is not. --next-month also approves the plan and plans the month
// after, which gives every guard a full period to compare with.
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execaNode, getOneMessage, sendMessage } from 'execa';
import { makePlan } from '../intake/planning/make-plan.js';
import { applyPlan, createRun, refreshStatistics } from '../ledger/approval.js';
import { ledgerSchema } from '../ledger/schema.js';
import type { Gateway } from '../payments/gateway.js';
import { inTransaction, openDatabase } from '../platform/database.js';
import { migrate } from '../platform/migrations.js';
import { printTable } from '../scripts/output/table.js';
import { postgres } from '../test/support/setup/resources.js';

interface Job {
  databaseUrl: string;
  path: string;
  period: string;
  rows: number;
}

const SERIES = 'monthly';

/** As long as Stripe's, and in no order: sorted ids would flatter every sort and index. */
function customerId(index: number): string {
  const scrambled = (Math.imul(index, 0x9e3779b1) >>> 0).toString(36).padStart(7, '0');
  return `cus_${scrambled}Qx7LmNp`;
}

function* csv(rows: number, month: number): Generator<string> {
  yield 'customer,amount,currency,reference,description\n';
  for (let index = 0; index < rows; index++) {
    const amount = `${10 + (index % 490)}.${10 + month}`;
    yield `${customerId(index)},${amount},usd,INV-${month}-${index},Pro plan\n`;
  }
}

/** An account with `count` customers and no payments. */
function madeUpStripe(count: number): Gateway {
  const customer = (index: number) => ({
    id: customerId(index),
    invoice_settings: { default_payment_method: `pm_1Qx7LmNp2eZvKYlo2C${index}` },
  });
  function* customers() {
    for (let first = 0; first < count; first += 100) {
      yield Array.from({ length: Math.min(100, count - first) }, (_, at) => customer(first + at));
    }
  }
  const stripe = { customers: { list: customers }, paymentIntents: { list: () => [] } };
  return {
    async *pages(list: (v1: typeof stripe) => Iterable<unknown>) {
      yield* list(stripe);
    },
  } as unknown as Gateway;
}

/** Runs in a process of its own, so that the peak memory is this plan's alone. */
async function plan({ databaseUrl, path, period, rows }: Job) {
  const database = openDatabase(databaseUrl);
  const startMs = performance.now();
  const seconds = () => (performance.now() - startMs) / 1000;
  const summary = await makePlan(
    { database, gateway: madeUpStripe(rows), rate: 20 },
    {
      series: SERIES,
      period,
      source: { kind: 'file', path },
      options: {},
      guards: {},
      createdBy: 'bench',
      onProgress: (message) => console.error(`${seconds().toFixed(1).padStart(6)} s  ${message}`),
    },
  );
  const result = { id: summary.id, seconds: seconds(), peakKb: process.resourceUsage().maxRSS };
  await database.end();
  if (summary.toCharge.bills !== rows) throw new Error(`Planned ${JSON.stringify(summary.counts)}`);
  return result;
}

async function measure(rows: number, months: number): Promise<string[][]> {
  const cleanUps: (() => unknown)[] = [];
  try {
    const { postgresUrl } = await postgres((cleanUp) => cleanUps.unshift(cleanUp));
    const database = openDatabase(postgresUrl!);
    const folder = await mkdtemp(join(tmpdir(), 'billonce-bench-'));
    cleanUps.unshift(
      () => database.end(),
      () => rm(folder, { recursive: true }),
    );
    await migrate(database, ledgerSchema);

    const results = [];
    for (let month = 1; month <= months; month++) {
      const period = `2020-0${month}`;
      const job: Job = { databaseUrl: postgresUrl!, path: join(folder, 'bills.csv'), period, rows };
      await pipeline(csv(rows, month), createWriteStream(job.path));
      const child = execaNode(fileURLToPath(import.meta.url), { ipcInput: job, stdio: 'inherit' });
      const [{ id, seconds, peakKb }] = (await child).ipcOutput as [
        Awaited<ReturnType<typeof plan>>,
      ];
      const figures = [seconds.toFixed(1), ((seconds * 1e6) / rows).toFixed(1)];
      results.push([
        rows.toLocaleString('en'),
        `${month}`,
        ...figures,
        (peakKb * 1.024e-3).toFixed(),
      ]);
      if (month === months) break;
      await inTransaction(database, async (transaction) => {
        await applyPlan(transaction, await createRun(transaction, { series: SERIES, period }), id);
      });
      await refreshStatistics(database);
    }
    return results;
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}

if (process.send) {
  await sendMessage(await plan((await getOneMessage()) as Job));
} else {
  const { values, positionals } = parseArgs({
    options: { 'next-month': { type: 'boolean' } },
    allowPositionals: true,
  });
  const results = [];
  for (const rows of positionals.length > 0 ? positionals.map(Number) : [100_000, 1_000_000]) {
    results.push(...(await measure(rows, values['next-month'] ? 2 : 1)));
  }
  const headings = ['Rows', 'Month', 'Seconds', 'µs a row', 'Peak MB'];
  printTable(headings, results, headings);
}
