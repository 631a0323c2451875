import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execaNode } from 'execa';
import type { RunName } from '../../core/domain/run.js';
import { inBulk, readByIndex } from '../../core/ledger/bulk.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { applyPlan, createRun, refreshStatistics } from '../../core/plans/approval-queries.js';
import { approvePlan } from '../../core/plans/approve.js';
import { discardPlan } from '../../core/plans/discard.js';
import { type Database, openDatabase } from '../../core/platform/database.js';
import { migrate } from '../../core/platform/migrations.js';
import type { VaultClient } from '../../vault/client.js';
import { customerId } from '../customer-ids.js';
import { fillElevenMonths } from '../earlier-months.js';
import { type Bench, atMost, format, noted } from '../figure.js';
import type { Lab } from '../lab.js';

export interface PlanJob extends RunName {
  databaseUrl: string;
  path: string;
  rows: number;
  /** The folder of the built code. */
  build: string;
}

function* csv(rows: number, month: number): Generator<string> {
  yield 'customer,amount,currency,reference,description\n';
  for (let index = 0; index < rows; index++) {
    const amount = `${10 + (index % 490)}.${10 + month}`;
    yield `${customerId(index)},${amount},usd,INV-${month}-${index},Pro plan\n`;
  }
}

export async function planMonth(lab: Lab, databaseUrl: string, rows: number, month: number) {
  const name = { series: 'monthly', period: `2020-${String(month).padStart(2, '0')}` };
  const path = join(lab.folder, 'bills.csv');
  const job: PlanJob = { ...name, databaseUrl, path, rows, build: lab.options.build };
  await pipeline(csv(rows, month), createWriteStream(job.path));
  const planner = execaNode(new URL('../planner.ts', import.meta.url), { ipcInput: job });
  const [{ id, seconds, peakMb }] = (await planner).ipcOutput;
  return { id, name, seconds, peakMb };
}

/** The ledger's part of an approval. */
export async function makeBills(database: Database, name: RunName, planId: string) {
  const added = await inBulk(database, async (bulk) => {
    await readByIndex(bulk);
    return applyPlan(bulk, await createRun(bulk, name), planId);
  });
  await refreshStatistics(database, added);
}

/** The whole approval, but for the vault's own work. Gives its seconds. */
export async function approve(database: Database, planId: string) {
  const nothing = () => Promise.resolve();
  const vault = { getGrant: nothing, openGrant: nothing, putGrantBills: nothing };
  const terms = { watchDeclines: true, retryGapsMs: [], collectUntil: new Date(Date.now() + 1e9) };
  const startedAtMs = performance.now();
  await approvePlan(
    { database, vault: vault as unknown as VaultClient },
    { planId, actor: 'bench', ...terms },
  );
  return (performance.now() - startedAtMs) / 1000;
}

/** What the tables of plans hold, with their indexes. */
async function planBytes(database: Database): Promise<number> {
  await database.query('VACUUM billonce.plan_terms');
  const { rows } = await database.query(
    `SELECT sum(pg_total_relation_size(oid))::bigint AS bytes FROM pg_class
     WHERE relnamespace = 'billonce'::regnamespace AND relkind = 'r' AND relname ~ '^(plan|draft)'`,
  );
  return rows[0].bytes;
}

/**
 * Reading, checking and storing a CSV, with Stripe's answers made up in memory: in an empty ledger,
 * and in one where the same customers have paid for eleven months.
 */
export async function plan({ sized, inLab, report }: Bench) {
  const rows = sized(1_000_000);
  await inLab(async (lab) => {
    const databaseUrl = await lab.postgres();
    const database = openDatabase(databaseUrl);
    lab.defer(() => database.end());
    await migrate(database, ledgerSchema);

    async function timeMonth(month: number) {
      const { id, seconds, peakMb } = await planMonth(lab, databaseUrl, rows, month);
      const approval = await approve(database, id);
      const one = await planMonth(lab, databaseUrl, 1, month);
      await discardPlan(database, one.id);
      report(
        atMost(30, `${format(rows)} rows, month ${month}`, seconds, ' s', 1),
        atMost(300, '  memory', peakMb, ' MB'),
        noted('  its approval, without the vault', approval, ' s', 1),
        noted('  a plan of one row, afterwards', one.seconds, ' s', 2),
      );
      return seconds;
    }

    const first = await timeMonth(1);
    report(noted("  plans' disk for a bill", (await planBytes(database)) / rows / 1000, ' kB', 2));
    await fillElevenMonths(database);
    report(atMost(1.25, 'Month 12 against month 1', (await timeMonth(12)) / first, '×', 2));
  });
}
