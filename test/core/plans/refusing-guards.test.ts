import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { refuseFuturePeriod } from '../../../core/plans/guards.js';
import { FEBRUARY, refusal, row, rowsOf, startPlanning } from './rig.js';

const next = { period: FEBRUARY };

describe('a period more than a month ahead', () => {
  test('is refused until its own flag is given', async () => {
    const rig = await startPlanning();
    const period = `${new Date().getUTCFullYear() + 1}-12`;
    const rows = rowsOf(1, '10.00');
    expect(await refusal(rig.plan(rows, { period }))).toContain('--allow-future-period');
    expect((await rig.plan(rows, { period, allowFuturePeriod: true })).counts.pending).toBe(1);
  });

  test('next month is not, even across the end of a year', () => {
    vi.setSystemTime('2007-12-01T00:00:00Z');
    onTestFinished(() => vi.useRealTimers());
    expect(() => refuseFuturePeriod('2008-01', {})).not.toThrow();
    expect(() => refuseFuturePeriod('2008-02', {})).toThrow('more than a month ahead');
    expect(() => refuseFuturePeriod('2007-W49', {})).not.toThrow();
    expect(() => refuseFuturePeriod('2007-W50', {})).toThrow('more than a week ahead');
    expect(() => refuseFuturePeriod('2007-12-02', {})).not.toThrow();
    expect(() => refuseFuturePeriod('2007-12-03', {})).toThrow('more than a day ahead');
  });
});

describe("a total several times the last period's", () => {
  test('is refused from four times, and needs its flag only once', async () => {
    const rig = await startPlanning(50);
    await rig.bill(rowsOf(10, '50.00'));
    expect(await refusal(rig.plan(rowsOf(10, '5000.00'), next))).toMatch(
      /50,000.00 USD is 100 times that of 2024-01 \(500.00 USD\).*--allow-large-total/,
    );
    const grown = rowsOf(40, '50.00');
    expect(await refusal(rig.plan(grown, next))).toContain('4 times');
    expect((await rig.plan(grown.slice(1), next)).counts).toEqual({ pending: 39 });

    await rig.approve(await rig.plan(grown, { ...next, allowLargeTotal: true }));
    expect((await rig.plan(grown, next)).counts).toEqual({ pending: 40 });
    expect((await rig.plan(rowsOf(2, '50.00', 40), next)).counts).toEqual({ pending: 2 });
  });

  test('after a tiny period, new customers pass and a wrong unit does not', async () => {
    const rig = await startPlanning(50);
    await rig.bill(rowsOf(2, '10.00'));
    expect((await rig.plan(rowsOf(50, '12.00'), next)).counts).toEqual({ pending: 50 });
    expect(await refusal(rig.plan(rowsOf(2, '1000.00'), next))).toContain('100 times');
  });

  test('a small sum, a new currency and another series are not compared', async () => {
    const rig = await startPlanning();
    await rig.bill(rowsOf(1, '1.00'));
    const rows = [row('cus_0', '20.00'), row('cus_1', '90000.00', { currency: 'eur' })];
    expect((await rig.plan(rows, next)).counts).toEqual({ pending: 2 });
    const yearly = await rig.plan(rowsOf(1, '9000.00'), { ...next, series: 'yearly' });
    expect(yearly.counts).toEqual({ pending: 1 });
  });

  test('a mistake that was cancelled does not excuse the next one', async () => {
    const rig = await startPlanning();
    await rig.bill(rowsOf(1, '50.00'));
    const wrong = rowsOf(1, '5000.00');
    await rig.approve(
      await rig.plan(wrong, { ...next, allowLargeTotal: true, allowLargeAmounts: true }),
    );
    await rig.setStatus('cus_0', 'cancelled', FEBRUARY);
    expect(await refusal(rig.plan(wrong, next))).toContain('that of 2024-01');
    expect(await refusal(rig.plan(wrong, { period: '2024-03' }))).toContain('that of 2024-01');
  });
});

test('--expect-total and --expect-count must match the source exactly', async () => {
  const rig = await startPlanning();
  const dollars = [row('cus_0', '1250.00'), row('cus_nobody', '0.01'), row('cus_1', '0.00')];
  const mixed = [...dollars, row('cus_2', '500', { currency: 'jpy' })];
  await rig.plan(dollars, { expectTotal: ['1,250.01'], expectCount: 3 });
  await rig.plan(mixed, { expectTotal: ['1250.01 USD', 'jpy:500'], expectCount: 4 });

  expect(await refusal(rig.plan(dollars, { expectTotal: ['1250.00'], expectCount: 0 }))).toMatch(
    /1,250.01 USD, but --expect-total is 1,250.00 USD\n.*3 customers.*--expect-count is 0/,
  );
  for (const [expectTotal, complaint] of [
    [['1250.01'], 'needs its currency'],
    [['1250.01 usd'], 'also holds 500 JPY'],
    [['1250.01 usd', '500 jpy', '5 eur'], 'adds up to 0.00 EUR'],
    [['12x usd'], 'is not an amount'],
  ]) {
    expect(await refusal(rig.plan(mixed, { expectTotal }))).toContain(complaint);
  }
  expect((await rig.stored()).plans).toBe(2);
});

test('a source with no rows to bill is refused until its own flag is given', async () => {
  const rig = await startPlanning();
  const paid = [row('cus_0', '10.00', { status: 'paid' })];
  expect(await refusal(rig.plan([]))).toContain('no rows');
  expect(await refusal(rig.plan(paid))).toMatch(/no rows to bill.*1 row \(paid\).*--allow-empty/);
  expect((await rig.plan(paid, { allowEmpty: true })).counts).toEqual({});
});
