import { expect, test } from 'vitest';
import { startInstallation } from '../../support/installation.js';
import { plan, start } from '../../../core/index.js';
import { FEBRUARY, JANUARY, invoice, stuck } from './rig.js';

/** `run` bills invoice A at a total, and gives the plan. `out` is by the simulator's books. */
async function startAdjusting() {
  const { environment, stripe, work } = await startInstallation({ customers: 1 });
  return {
    async run(total, options) {
      const rows = [invoice('cus_0', total, 'A', { issue_date: '2024-01-05' })];
      const planned = await plan(rows, { period: JANUARY, adjust: true, environment, ...options });
      await start(planned.id, { environment });
      await work();
      return planned;
    },
    async out() {
      const sum = (records) => records.reduce((total, { amount }) => total + amount, 0);
      return sum(await stripe.payments()) - sum(await stripe.refunds());
    },
  };
}

test('the customer is out each total in turn, however it rises and falls', async () => {
  const { run, out } = await startAdjusting();
  for (const total of [160, 140, 150, 130, 170, 160]) {
    await run(String(total));
    await run(String(total));
    expect(await out()).toBe(total * 100);
  }
});

test.each([
  ['raised', '170'],
  ['lowered', '130'],
])("a later period's source does not take back a total that was %s", async (_, corrected) => {
  const { run, out } = await startAdjusting();
  await run('150');
  await run(corrected);

  expect(stuck(await run('150', { period: FEBRUARY }))).toEqual({ earlier_total: ['cus_0'] });
  expect(await out()).toBe(corrected * 100);
});
