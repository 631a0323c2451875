import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import * as billonce from '../../core/index.js';
import { openLink } from '../chaos/cuttable-link.js';
import { RUN, billsFor, startBilling } from '../support/billing.js';
import { buildPath } from '../support/build.js';
import { directStripe } from '../support/direct-stripe.js';
import { waitUntil } from '../support/wait.js';
import { GOOD, SOFT, payOutside, row, seeds } from './collection/rig.js';

const { Refusal, plan, readPlan, signal, start, status, wait } = billonce;
const TIMING = { day: 1, hour: 9, minute: 0, timeZone: 'UTC', bills: 'arrears' };
const QUERY = { kind: 'sql', query: "SELECT 'cus_0' AS customer, 1000 AS amount_minor" };

test('an app plans its own rows, starts them twice, and waits', async () => {
  const billing = await startBilling({ customers: 3 });
  const { environment } = billing;
  const { period } = RUN;
  async function* rows() {
    yield* billsFor(3);
  }

  const planned = await plan(rows(), { period, guards: { expectCount: 3 }, environment });
  await billing.expectCharged([]);
  const run = await start(planned.id, { batched: true, actor: 'the app', environment });
  await start(planned.id, { batched: true, environment });

  expect(planned).toMatchObject({ livemode: false, toCharge: { bills: 3, totals: { usd: 3003 } } });
  expect(await wait(run, { environment })).toMatchObject({ state: 'finished' });
  expect(await status({ period }, { environment })).toMatchObject({ counts: { paid: 3 } });
  expect((await readPlan(planned.id, { environment })).toCharge.bills).toBe(0);
  expect(await signal(run, 'cancel', { environment })).toMatchObject({ changed: false });
  await billing.expectCharged(billsFor(3));
});

test('with the vault down, revoke still stops the run, and says what is left to do', async () => {
  const billing = await startBilling({ customers: 1, worker: false });
  await billing.start(billsFor(1));
  await billing.stopVault();

  await expect(billing.command('revoke')).rejects.toThrow('vault was not shut');
  expect((await billing.status()).state).toBe('revoked');
});

test('an app retries, skips, releases and refunds, and accounts for it', async () => {
  const customers = seeds({ cus_held: GOOD, cus_paid: GOOD, cus_retry: SOFT, cus_skip: SOFT });
  const billing = await startBilling({ customers });
  const given = { environment: billing.environment };
  await payOutside(directStripe(billing), 'cus_held');
  const rows = customers.map(({ id }) => row(id));
  await billing.run(rows, { batched: true, allowDeclines: true });

  const retried = await billonce.retry(RUN, ['cus_retry'], given);
  const skipped = await billonce.skip(RUN, ['cus_skip'], { reason: 'waived', ...given });
  expect(retried).toMatchObject({ changed: 1, bills: [{ status: 'retrying' }] });
  expect(await billing.stripe.declines({ customer: 'cus_retry' })).toHaveLength(2);
  expect(skipped).toMatchObject({ changed: 1, bills: [{ status: 'skipped' }] });
  expect([retried.unfinished, skipped.unfinished]).toEqual([{}, {}]);

  const held = await billonce.previewRelease(RUN, 'all', given);
  const other = { ...held, sums: [{ ...held.sums[0], amountMinor: 999 }] };
  await expect(billonce.release(other, given)).rejects.toMatchObject({ code: 'stale_preview' });
  await billing.expectCharged([row('cus_held'), row('cus_paid')]);
  expect(await billonce.release(held, given)).toMatchObject({ changed: 1, counts: { paid: 2 } });
  await billing.expectCharged([row('cus_held'), row('cus_held'), row('cus_paid')]);

  const preview = await billonce.previewRefund(RUN, ['cus_paid'], { amount: '2.50', ...given });
  expect(await billing.stripe.refunds()).toEqual([]);
  await billonce.refund(JSON.parse(JSON.stringify(preview)), { actor: 'the app', ...given });
  await billonce.refund(preview, given);
  expect((await billonce.waitForRefunds(preview, given)).counts).toEqual({ succeeded: 1 });
  expect(await billing.stripe.refunds()).toMatchObject([{ customer: 'cus_paid', amount: 250 }]);
  expect((await billonce.refundStatus(RUN, 'all', given)).workflowLost).toBe(false);
  expect((await billonce.dropHeldRefunds(RUN, ['cus_paid'], given)).dropped).toBe(0);
  expect((await billonce.stopRefunds(RUN, given)).stopped).toBe(0);

  let csv = '';
  const read = async (pieces) => void (csv = await text(pieces));
  await billonce.report(RUN, read, { statuses: ['skipped'], ...given });
  expect(csv.match(/cus_[a-z]+/g)).toContain('cus_skip');
  expect(csv).not.toContain('cus_paid');
  expect(await billonce.reconcile(RUN, given)).toMatchObject({ ...RUN, recorded: 0 });
  const [bill] = (await billonce.show('cus_paid', given)).items;
  expect(bill.timeline.map(({ kind }) => kind)).toContain('refund');
  await expect(billonce.show('cus_typo', given)).rejects.toMatchObject({ code: 'not_found' });
});

test('an app manages schedules and keys, and reads each list a page at a time', async () => {
  const billing = await startBilling({ customers: 2 });
  const given = { environment: billing.environment };
  const keys = [];
  for (const series of ['a', 'b']) {
    await billing.start(billsFor(1), { series, guards: { allowLookAlikes: true } });
    const path = `${billing.folder}/{period}.csv`;
    await billonce.createSchedule({ kind: 'file', path }, { series, timing: TIMING, ...given });
    keys.push(await billonce.mintKey({ label: series, allow: ['/v1/charges'], ...given }));
  }

  const showCustomer = (options) => billonce.show('cus_0', options);
  for (const list of [billonce.listRuns, billonce.listSchedules, showCustomer]) {
    const first = await list({ limit: 1, ...given });
    const second = await list({ limit: 1, after: first.next, ...given });
    expect([...first.items, ...second.items].map(({ series }) => series)).toEqual(['a', 'b']);
    expect(second.next).toBeNull();
  }
  const { items: all } = await billonce.listKeys(given);
  const { next } = await billonce.listKeys({ limit: 1, ...given });
  expect(all.map(({ key_id }) => key_id)).toContain(next);
  const rest = await billonce.listKeys({ after: next, ...given });
  expect(rest.items.map(({ key_id }) => key_id)).not.toContain(next);

  await billonce.revokeKey(keys[0].key_id, given);
  expect((await billonce.showKey(keys[0].key_id, given)).status).toBe('revoked');
  expect((await billonce.listAudit({ key: keys[0].key_id, ...given })).items).toEqual([]);
  expect((await billonce.pauseSchedule({ series: 'a', ...given })).paused).toBe(true);
  expect((await billonce.resumeSchedule({ series: 'a', ...given })).paused).toBe(false);
  for (const series of ['a', 'b']) await billonce.deleteSchedule({ series, ...given });
  expect(await billonce.pendingWork(given)).toMatchObject({ unbilledPeriods: [], stall: null });
  expect(await billonce.migrate(given)).toEqual({ applied: { ledger: [] } });
});

test('calls share connections, which close when idle and never keep a script alive', async () => {
  const billing = await startBilling({ customers: 1, worker: false });
  await billing.start(billsFor(1));
  const DATABASE_URL = `${billing.environment.DATABASE_URL}&application_name=app`;
  const environment = { ...billing.environment, DATABASE_URL };
  const sessions = async () =>
    (
      await billing.database.query(
        `SELECT pid FROM pg_stat_activity WHERE application_name = 'app' AND datname = current_database()`,
      )
    ).rows;

  await billonce.show('cus_0', { environment });
  const first = await sessions();
  await billonce.show('cus_0', { environment });
  expect(first).toHaveLength(1);
  expect(await sessions()).toEqual(first);
  await waitUntil(async () => (await sessions()).length === 0);

  const script = `import { signal } from '${pathToFileURL(buildPath('core/index.js'))}';
    await signal(${JSON.stringify(RUN)}, 'pause');
    await signal(${JSON.stringify(RUN)}, 'resume');
    console.log(process.getActiveResourcesInfo().filter((name) => /TCP/.test(name)).length);`;
  const options = { env: environment, extendEnv: false };
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script], options);
  expect(stdout).toBe('0');
});

test('a Temporal that went down between two calls leaves the run as it was', async () => {
  const billing = await startBilling({ customers: 1, worker: false });
  await billing.start(billsFor(1));
  const address = billing.environment.TEMPORAL_ADDRESS;
  const link = await openLink(Number(address.split(':').at(-1)));
  const environment = { ...billing.environment, TEMPORAL_ADDRESS: link.reroute(address) };

  expect((await signal(RUN, 'pause', { environment })).changed).toBe(true);
  link.close();

  const resuming = signal(RUN, 'resume', { environment });
  await expect(resuming).rejects.toMatchObject({ code: 'temporal_unavailable' });
  expect((await billing.status()).state).toBe('paused');
});

test.each([
  [
    'a misspelt guard',
    (given) => plan([], { ...RUN, guards: { expectTotl: ['1 USD'] }, ...given }),
  ],
  ['a guard outside guards', (given) => plan([], { ...RUN, expectCount: 1, ...given })],
  ['text for a switch', (given) => plan([], { ...RUN, guards: { allowEmpty: 'no' }, ...given })],
  ['a wrong unit', (given) => plan([], { ...RUN, reading: { amountUnit: 'cents' }, ...given })],
  ['a misspelt option', (given) => start('plan_1', { bached: true, ...given })],
  ['an empty list of customers', (given) => billonce.previewRefund(RUN, [], given)],
  ['a retry of nobody', (given) => billonce.retry(RUN, undefined, given)],
  ['a skip with no reason', (given) => billonce.skip(RUN, ['cus_a'], given)],
  [
    'a partial refund that lost its amount',
    (given) => billonce.refund({ ...RUN, customers: ['cus_a'], part: 1 }, given),
  ],
  ['a schedule with no time', (given) => billonce.createSchedule(QUERY, given)],
  ['a page that is too long', (given) => billonce.listRuns({ limit: 1001, ...given })],
  ['an unknown signal', (given) => signal(RUN, 'stop', given)],
])('%s is refused before any service is looked for', async (_, call) => {
  const refusal = await call({ environment: { BILLONCE_LOG_LEVEL: 'wrong' } }).catch((e) => e);

  expect(refusal).toBeInstanceOf(Refusal);
  expect(refusal.message).toMatch(/^(Fix these options|Send pause)/);
  expect(refusal.code).toBe('invalid_options');
  for (const problem of refusal.problems) expect(refusal.message).not.toContain(problem);
});
