import { expect, test } from 'vitest';
import { estimateRunTimes } from '../../../core/plans/run-time.js';
import { FEBRUARY, printed, rowsOf, startPlanning } from './rig.js';

test('with no run to go by, a plan allows for a slow Temporal and advises batching', async () => {
  const rig = await startPlanning(360);
  const plan = await rig.plan(rowsOf(360, '10.00'));

  expect(plan.expectedDurationMs).toBe(120_000);
  expect(plan.runTimes).toEqual({
    unbatched: { durationMs: 120_000, billsPerSecond: 3, basis: 'assumed' },
    batched: { durationMs: 18_000, billsPerSecond: 20, basis: 'stripe' },
    isBatched: false,
    batchingHelps: true,
  });
  expect(printed(plan)).toContain(
    'The run takes about 2 minutes, at 3 a second (a cautious guess until a run has been measured). ' +
      'With --batched, it takes under a minute.',
  );
  expect(printed(await rig.plan(rowsOf(100, '10.00')))).not.toContain('--batched');
});

test("an earlier run's pace, less its pauses, is used for its own mode", async () => {
  const rig = await startPlanning(60);
  await rig.bill(rowsOf(60, '10.00'));
  await rig.query(
    `UPDATE billonce.bill_history SET at = now() + seq * interval '125 ms' + seq / 30 * interval '1 hour'
     FROM billonce.bills WHERE key = bill_key`,
  );
  const estimate = (stripeRate) =>
    estimateRunTimes(rig.context.database, { bills: 8000, stripeRate, isBatched: false });

  const plan = await rig.plan(rowsOf(40, '11.00'), { period: FEBRUARY });

  expect(plan.runTimes.unbatched).toEqual({
    durationMs: 5000,
    billsPerSecond: 8,
    basis: 'measured',
  });
  expect((await estimate(100)).batched).toMatchObject({ billsPerSecond: 50, basis: 'assumed' });
  expect(await estimate(5)).toMatchObject({ unbatched: { basis: 'stripe' }, batchingHelps: false });
  await rig.query('UPDATE billonce.runs SET batched = true');
  expect(await estimate(100)).toMatchObject({
    unbatched: { basis: 'assumed' },
    batched: { billsPerSecond: 8, basis: 'measured' },
  });
});
