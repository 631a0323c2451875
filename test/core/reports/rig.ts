import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, onTestFinished } from 'vitest';
import { collectBill } from '../../../core/collection/collect-bill.js';
import { billSteps } from '../../../core/collection/steps.js';
import { report } from '../../../core/index.js';
import { openBillStore } from '../../../core/ledger/bill-store.js';
import { approvePlan } from '../../../core/plans/approve.js';
import { readSettings } from '../../../core/platform/settings.js';
import { VaultClient } from '../../../vault/client.js';
import { billonce } from '../../support/cli.js';
import { JANUARY, startPlanning } from '../plans/rig.js';

export { FEBRUARY, JANUARY, invoice, row, rowsOf } from '../plans/rig.js';

export const NO_FUNDS = 'pm_card_visa_chargeDeclinedInsufficientFunds';
export const EXPIRED = 'pm_card_chargeDeclinedExpiredCard';
export const NEEDS_AUTHENTICATION = 'pm_card_authenticationRequired';
export const SLOW_DEBIT = 'pm_usBankAccount_processing';

/** Clears the screen, sets the window's title, and reverses the text that follows. */
export const ESCAPES = '\u001b[2J\u001b]0;owned\u0007\u009b31m\u202e';
export const UNPRINTABLE = /[^\P{Cc}\n\t]|\u202e/u;

export const parseCsv = (text) => Papa.parse(text, { header: true, skipEmptyLines: true }).data;

/** A ledger that is filled by the real steps, with no Temporal to drive them. */
export async function startLedger(customers) {
  const rig = await startPlanning(customers);
  const { database, gateway } = rig.context;
  const { BILLONCE_VAULT_URL, BILLONCE_VAULT_TOKEN } = rig.environment;
  const vault = new VaultClient(BILLONCE_VAULT_URL, BILLONCE_VAULT_TOKEN);
  const bills = openBillStore(database);
  const steps = billSteps({ database, gateway, vault, bills, settings: readSettings({}) });
  const folder = await mkdtemp(join(tmpdir(), 'billonce-test-'));
  onTestFinished(() => rm(folder, { recursive: true }));

  const ledger = {
    ...rig,
    database,
    folder,
    async start(rows, planning) {
      const plan = await rig.plan(rows, planning);
      await approvePlan(
        { database, vault },
        {
          planId: plan.id,
          actor: 'approver',
          batched: true,
          watchDeclines: false,
          retryGapsMs: [3_600_000],
          collectUntil: new Date(Date.now() + 86_400_000),
        },
      );
      await rig.query('UPDATE billonce.runs SET verified_in = billonce.database_epoch()');
      return plan;
    },
    /** Gives a turn to the bills that are due, or to the first few. */
    async collect(limit = null) {
      const due = await rig.query(
        'SELECT key, attempt FROM billonce.bills WHERE due_at <= now() ORDER BY seq LIMIT $1',
        limit,
      );
      await Promise.all(due.map((ticket) => collectBill(steps, ticket)));
      if (limit === null) await rig.query('UPDATE billonce.runs SET idle = true');
    },
    async run(rows, planning) {
      const plan = await ledger.start(rows, planning);
      await ledger.collect();
      return plan;
    },
    cli: (args, env) => billonce(args, { ...rig.environment, ...env }, { cwd: folder }),
    /** Writes a report with the library, and gives it as a source. */
    async reportFile({ period = JANUARY, format = 'csv' } = {}) {
      const path = join(folder, `${period}.${format}`);
      await report({ period }, path, { environment: rig.installation.environment });
      return { kind: 'file', path };
    },
    reportedRows: async (period) =>
      parseCsv(await readFile((await ledger.reportFile({ period })).path, 'utf8')),
    async report(...args) {
      const result = await ledger.cli(['report', JANUARY, ...args]);
      expect(result.exitCode, result.stderr).toBe(0);
      return result.stdout;
    },
  };
  return ledger;
}
