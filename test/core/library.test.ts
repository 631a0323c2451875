import { expect, test } from 'vitest';
import { Refusal, plan, readPlan, signal, start, status, wait } from '../../core/index.js';
import { RUN, billsFor, startBilling } from '../support/billing.js';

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

test.each([
  [
    'a misspelt guard',
    (given) => plan([], { ...RUN, guards: { expectTotl: ['1 USD'] }, ...given }),
  ],
  ['a guard outside guards', (given) => plan([], { ...RUN, expectCount: 1, ...given })],
  ['text for a switch', (given) => plan([], { ...RUN, guards: { allowEmpty: 'no' }, ...given })],
  ['a wrong unit', (given) => plan([], { ...RUN, reading: { amountUnit: 'cents' }, ...given })],
  ['a misspelt option', (given) => start('plan_1', { bached: true, ...given })],
  ['an unknown signal', (given) => signal(RUN, 'stop', given)],
])('%s is refused before any service is looked for', async (_, call) => {
  const refusal = await call({ environment: { BILLONCE_LOG_LEVEL: 'wrong' } }).catch((e) => e);

  expect(refusal).toBeInstanceOf(Refusal);
  expect(refusal.message).toMatch(/^(Mend these options|Send pause)/);
});
