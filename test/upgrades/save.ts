// `npm run save-release` records what this version stores, for later versions to be tested on.
import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { execa } from 'execa';
import { beforeAll, test } from 'vitest';
import { plan, start } from '../../core/index.js';
import { ensurePoller, pollerId } from '../../core/reconciliation/poller.js';
import { version } from '../../package.json';
import { startScheduling } from '../core/schedules/scheduling.js';
import { postgresProgram } from '../support/backup.js';
import { RUN, billsFor, startBilling } from '../support/billing.js';
import { startInstallation } from '../support/installation.js';
import { waitUntil } from '../support/wait.js';
import { CUSTOMERS, readBack, useForTwoMonths } from './in-use.js';
import { ACCOUNT, savedBy } from './saved.js';

const METHODS = [
  'pm_card_visa',
  'pm_card_chargeDeclinedInsufficientFunds',
  'pm_usBankAccount_success',
  null,
  ...Array(6).fill('pm_card_visa'),
];

const save = (file, text) =>
  writeFile(savedBy(version, file), text.replaceAll(`@${hostname()}`, '@host'));

async function saveDump(file, { DATABASE_URL }) {
  const options = ['--no-owner', '--no-privileges', '--no-comments', DATABASE_URL];
  const { stdout } = await execa(await postgresProgram('pg_dump'), options);
  // Only newer versions of psql know these two lines.
  await save(file, stdout.replace(/^\\(un)?restrict .*\n/gm, ''));
}

// This fails if the folder exists: what a release stored is never written again.
beforeAll(() => mkdir(savedBy(version)));

test('a ledger and a vault in the middle of a run', async () => {
  const customers = METHODS.map((paymentMethod, index) => ({ id: `cus_${index}`, paymentMethod }));
  // The grant must still be open whenever the dump is next loaded.
  const env = { BILLONCE_COLLECTION_WINDOW: '36500d', BILLONCE_STRIPE_CONCURRENCY: '2' };
  const billing = await startBilling({ customers, env, accountId: ACCOUNT });
  const { stripe, environment } = billing;
  const rows = billsFor(METHODS.length);
  const approve = async (some) => {
    const { id } = await plan(some, { ...RUN, actor: 'finance', environment });
    await start(id, { batched: true, actor: 'finance', environment });
  };
  await approve(rows.slice(0, 4));
  await billing.wait();
  // Two charges have gone through unheard, one bill waits behind them, and three are untouched.
  await stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.confirm', times: 2 });
  await approve(rows);
  await billing.held(2);

  await saveDump('dump.sql', environment);
  const intents = await stripe.paymentIntents();
  const charges = [...(await stripe.payments()), ...(await stripe.declines())];
  await save('stripe.json', JSON.stringify({ run: RUN, rows, customers, intents, charges }));
});

test('a ledger after two months of use', async () => {
  const at = '2026-11-01T09:00:00Z';
  const installation = await startInstallation({ customers: CUSTOMERS, accountId: ACCOUNT, at });
  await useForTwoMonths(installation);

  await saveDump('in-use.sql', installation.environment);
  await save('in-use.json', JSON.stringify(await readBack(installation)));
});

test('the history of each kind of workflow', async () => {
  const billing = await startScheduling({ customers: 5, env: { BILLONCE_PAGE_SIZE: '2' } });
  const { stripe, temporal, connections } = billing;
  // Both tries of the local activity lose their replies, so a regular activity takes over.
  const lose = (customer) =>
    stripe.addFault({
      kind: 'drop_reply',
      operation: 'payment_intents.confirm',
      customer,
      times: 2,
    });
  await lose('cus_1');
  await billing.start(billsFor(3));
  for (const command of ['pause', 'resume']) await billing.workflow().signal(command);
  await billing.workflow().result();
  await billing.cli(['refund', RUN.period, 'cus_0', '--yes']);

  const scheduled = { ...RUN, series: 'scheduled' };
  await lose('cus_4');
  await billing.write(scheduled, billsFor(2, 3));
  await billing.create({ series: scheduled.series, ceiling: { usd: 10_000 } });
  await billing.trigger(scheduled);
  await billing.wait(scheduled);
  await ensurePoller(connections);
  await temporal.schedule.getHandle(pollerId(connections.settings)).trigger();

  const executions = await waitUntil(async () => {
    const all = await billing.executions();
    const areClosed = all.every(({ status }) => status.name !== 'RUNNING');
    return areClosed && all.some(({ type }) => type === 'followStripe') && all;
  });
  const lines = executions.map(async ({ workflowId, runId }) => {
    const history = await temporal.workflow.getHandle(workflowId, runId).fetchHistory();
    return `${JSON.stringify({ workflowId, history: JSON.parse(historyToJSON(history)) })}\n`;
  });
  await save('histories.jsonl', (await Promise.all(lines)).join(''));
});
