import { expect, test } from 'vitest';
import { refuseOtherLength } from '../../../core/series/settings.js';
import { rowsOf, startPlanning } from '../plans/rig.js';

test("a series' first approved run fixes the length of its periods", async () => {
  const rig = await startPlanning();
  const check = (period, series = 'rent') =>
    refuseOtherLength(rig.context.database, { series, period });
  await rig.plan(rowsOf(1, '10.00'), { series: 'rent', period: '2024-01' });
  await check('2024-W03');

  await rig.bill(rowsOf(1, '10.00'), { series: 'rent', period: '2024-W03' });
  await rig.bill(rowsOf(1, '20.00', 1), { series: 'usage', period: '2024-01-15' });

  await check('2024-W04');
  await expect(check('2024-01')).rejects.toThrow(
    'is a month, and the series rent is billed weekly',
  );
  await expect(check('2024-01-15')).rejects.toThrow('Give the week that these bills are for');
  await expect(check('2024-W03', 'usage')).rejects.toThrow('billed daily');
  expect(await rig.charged()).toEqual(['cus_0 1000 usd', 'cus_1 2000 usd']);
});
