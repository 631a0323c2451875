import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execaNode } from 'execa';
import type { RunName } from '../../core/domain/run.js';
import { inBulk } from '../../core/ledger/bulk.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { applyPlan, createRun, refreshStatistics } from '../../core/plans/approval-queries.js';
import { type Database, openDatabase } from '../../core/platform/database.js';
import { migrate } from '../../core/platform/migrations.js';
import { type Bench, atMost, format } from '../figure.js';
import type { Lab } from '../lab.js';

export interface PlanJob extends RunName {
  databaseUrl: string;
  path: string;
  rows: number;
}

/** As long as Stripe's, and in no order: sorted ids would flatter every sort and index. */
export function customerId(index: number): string {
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

export async function planMonth(lab: Lab, databaseUrl: string, rows: number, month: number) {
  const name = { series: 'monthly', period: `2020-0${month}` };
  const job: PlanJob = { ...name, databaseUrl, path: join(lab.folder, 'bills.csv'), rows };
  await pipeline(csv(rows, month), createWriteStream(job.path));
  const planner = execaNode(new URL('../planner.ts', import.meta.url), { ipcInput: job });
  const [{ id, seconds, peakMb }] = (await planner).ipcOutput;
  return { id, name, seconds, peakMb };
}

/** The ledger's part of an approval. */
export async function makeBills(database: Database, name: RunName, planId: string) {
  await inBulk(database, async (bulk) => applyPlan(bulk, await createRun(bulk, name), planId));
  await refreshStatistics(database);
}

/**
 * Reading, checking and storing a CSV, with Stripe's answers made up in memory. The second month
 * gives every guard a full period to compare with.
 */
export async function plan({ sized, inLab, report }: Bench) {
  for (const rows of [sized(100_000), sized(1_000_000)]) {
    await inLab(async (lab) => {
      const databaseUrl = await lab.postgres();
      const database = openDatabase(databaseUrl);
      lab.defer(() => database.end());
      await migrate(database, ledgerSchema);

      for (const month of [1, 2]) {
        const { id, name, seconds, peakMb } = await planMonth(lab, databaseUrl, rows, month);
        report(
          atMost(30, `${format(rows)} rows, month ${month}`, seconds, ' s', 1),
          atMost(300, '  memory', peakMb, ' MB'),
        );
        if (month === 2) break;
        await makeBills(database, name, id);
      }
    });
  }
}
