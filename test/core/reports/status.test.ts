import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { changeRunState } from '../../../core/ledger/runs.js';
import {
  ESCAPES,
  FEBRUARY,
  JANUARY,
  NO_FUNDS,
  UNPRINTABLE,
  row,
  rowsOf,
  startLedger,
} from './rig.js';

/** These ledgers have no worker, and `status` would say so. */
const standInForWorker = ({ database }) =>
  database.query(
    `INSERT INTO billonce.workers VALUES (gen_random_uuid(), 'billonce', 'infinity', '[]')`,
  );

test("a run under way shows its rate, its refunds and the vault's spend", async () => {
  const ledger = await startLedger(4);
  await ledger.start(rowsOf(4, '10.00'));
  await ledger.collect(3);
  await ledger.query(`UPDATE billonce.bills SET refunded_minor = 250 WHERE status = 'paid'`);

  const [text, json] = await Promise.all([
    ledger.cli(['status', JANUARY]),
    ledger.cli(['status', JANUARY, '--json']),
  ]);

  expect(text.stdout).toMatch(/Rate: [\d.]+ bills a second, \d+ s left/);
  expect(text.stdout).toContain('Refunded: 7.50 USD\nVault: spent 30.00 of 44.00 USD');
  const { pace, ...status } = JSON.parse(json.stdout);
  expect(status).toMatchObject({ refunded: { usd: 750 }, vault: { spent: { usd: 3000 } } });
  expect(pace.secondsLeft).toBe(Math.ceil(1 / pace.billsPerSecond));

  await ledger.query(`UPDATE billonce.bill_history SET at = at - interval '1 minute'`);
  expect((await ledger.cli(['status', JANUARY])).stdout).not.toContain('Rate');
});

test('a vault that does not answer is left out', async () => {
  const ledger = await startLedger(1);
  await standInForWorker(ledger);
  await ledger.run(rowsOf(1, '10.00'));
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());

  const { exitCode, stdout } = await ledger.cli(['status', JANUARY, '--json'], {
    BILLONCE_VAULT_URL: `http://127.0.0.1:${silent.address().port}`,
  });

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ counts: { paid: 1 }, vault: null });
});

test('a plan awaits approval until its rows have been approved', async () => {
  const ledger = await startLedger(2);
  await ledger.start(rowsOf(1, '10.00'));
  await ledger.plan(rowsOf(1, '10.00'));
  const next = await ledger.plan(rowsOf(1, '11.00'), { period: FEBRUARY });

  expect((await ledger.cli(['status'])).stdout.match(/--plan \S+/g)).toEqual([`--plan ${next.id}`]);
  expect((await ledger.cli(['status', FEBRUARY])).stderr).toContain(
    `billonce run --plan ${next.id}`,
  );
  const corrected = await ledger.plan(rowsOf(2, '10.00'));
  expect((await ledger.cli(['status', JANUARY])).stdout).toContain(`run --plan ${corrected.id}`);
});

test('it says what to type next, what is not shown, and that a cancel is not done', async () => {
  const declining = Array.from({ length: 12 }, (_, n) => ({
    id: `cus_${n}`,
    paymentMethod: NO_FUNDS,
  }));
  const ledger = await startLedger(declining);
  await ledger.run([...rowsOf(12, '10.00'), row('cus_nobody', '10.00')], { series: 'usage' });
  const status = ['status', JANUARY, '--series', 'usage'];

  const running = await ledger.cli(status);
  expect(running.exitCode).toBe(3);
  for (const verb of ['skip', 'retry']) {
    expect(running.stdout).toContain(`billonce ${verb} ${JANUARY} --series usage CUSTOMER`);
  }
  // The only held row is a rejected one, which a release never frees.
  expect(running.stdout).toContain('1 rejected row');
  expect(running.stdout).not.toContain('billonce release');
  expect(running.stdout).toMatch(
    /3 more not shown.*report 2024-01 --series usage --status held,retrying/,
  );

  const by = { actor: 'operator', reason: ESCAPES };
  await changeRunState(ledger.database, { series: 'usage', period: JANUARY }, 'cancel', by);
  const [text, json] = await Promise.all([ledger.cli(status), ledger.cli([...status, '--json'])]);
  expect(text.stdout).toMatch(/cancelled, still cancelling[^]*Still cancelling 13 bills/);
  expect(text.stdout + json.stdout).not.toMatch(UNPRINTABLE);
});

test('--watch ends when nothing is left to try', async () => {
  const ledger = await startLedger(2);
  await standInForWorker(ledger);
  await ledger.start(rowsOf(2, '10.00'));
  const watching = ledger.cli(['status', JANUARY, '--watch', '--json']);
  expect(String(await once(watching.stderr, 'data'))).toContain('0/2');

  await ledger.collect();

  expect(JSON.parse((await watching).stdout)).toMatchObject({ counts: { paid: 2 }, pace: null });
});
