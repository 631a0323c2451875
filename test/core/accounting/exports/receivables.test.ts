import { expect, test } from 'vitest';
import { dateRangeOf } from '../../../../core/accounting/date-range.js';
import { agingOf, listReceivables } from '../../../../core/accounting/exports/receivables.js';
import { previewRefund, refund, setSeries, skip } from '../../../../core/index.js';
import { inSnapshot } from '../../../../core/reports/snapshot.js';
import {
  DECEMBER,
  GOOD,
  NOVEMBER,
  NO_FUNDS,
  invoice,
  startBusiness,
} from '../../../business/rig.js';
import { DAY_MS } from '../../../support/clock.js';

const owedOn = ({ database }, date, timeZone = 'UTC') =>
  inSnapshot(database, async (snapshot) => {
    const owed = [];
    for await (const page of listReceivables(snapshot, dateRangeOf({ to: date, timeZone })))
      owed.push(...page);
    return owed.map((each) => `${each.reference} ${each.amountMinor} ${each.status}`).sort();
  });

test('an invoice is owed once, from its approval until it is paid, whichever bills have had it', async () => {
  const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD });
  await setSeries({ environment: rig.environment, collectionWindowMs: 2.5 * DAY_MS });
  const unpaid = invoice('cus_a', 100, 'A', { issue_date: '2026-10-31' });
  await rig.bill([unpaid, invoice('cus_b', 20, 'B')]);
  await rig.passDays(3);
  await rig.skipTo('2026-12-01');
  await rig.bill([unpaid, invoice('cus_a', 31, 'C', { issue_date: '2026-11-30' })], DECEMBER);
  await rig.stripe.setBehaviour('cus_a', GOOD);
  await rig.passDays(2);
  await rig.expectOut({ cus_a: 131, cus_b: 20 });

  expect(await owedOn(rig, '2026-10-31')).toEqual([]);
  expect(await owedOn(rig, '2026-11-01')).toEqual(['A 10000 retrying']);
  expect(await owedOn(rig, '2026-10-31', 'Pacific/Honolulu')).toEqual(['A 10000 retrying']);
  expect(await owedOn(rig, '2026-11-30')).toEqual(['A 10000 failed']);
  expect(await owedOn(rig, '2026-12-01')).toEqual(['A 10000 retrying', 'C 3100 retrying']);
  expect(await owedOn(rig, '2026-12-03')).toEqual([]);
});

test('credits, carried amounts, rejected rows and disputes count, and skips and refunds do not', async () => {
  const methods = { cus_a: NO_FUNDS, cus_small: GOOD, cus_dispute: GOOD, cus_refund: GOOD };
  const rig = await startBusiness(methods);
  const { environment } = rig;
  await rig.bill([
    invoice('cus_a', 100, 'A'),
    invoice('cus_a', 30, 'SKIPPED'),
    invoice('cus_a', -10, 'CREDIT'),
    invoice('cus_small', 0.2, 'SMALL'),
    invoice('cus_dispute', 40, 'DISPUTED'),
    invoice('cus_refund', 50, 'REFUNDED'),
    invoice('cus_gone', 7, 'GONE'),
  ]);
  const before = await owedOn(rig, '2026-11-01');
  await rig.clock.moveTo('2026-11-02T08:00:00Z');
  await skip(NOVEMBER, ['SKIPPED'], { environment, reason: 'waived' });
  await refund(await previewRefund(NOVEMBER, ['REFUNDED'], { environment }), { environment });
  const payments = await rig.stripe.payments();
  await rig.stripe.dispute(payments.find(({ amount }) => amount === 4000).paymentIntent);
  await rig.catchUp();
  const owed = async (date) => (await owedOn(rig, date)).map((line) => line.replace(/ \w+$/, ''));

  const always = ['A 10000', 'CREDIT -1000', 'GONE 700', 'SMALL 20'];
  expect(before).toHaveLength(5);
  expect(await owed('2026-11-01')).toEqual([...always, 'SKIPPED 3000'].sort());
  expect(await owed('2026-11-02')).toEqual([...always, 'DISPUTED 4000'].sort());

  await rig.office.reopen(['DISPUTED'], NOVEMBER);
  await rig.work();
  expect(await owed('2026-11-02')).toEqual(always);
});

test('the undo of a period leaves nothing of it owed', async () => {
  const rig = await startBusiness({ cus_a: NO_FUNDS, cus_b: GOOD });
  const { environment } = rig;
  await rig.bill([invoice('cus_a', 100, 'A'), invoice('cus_b', 20, 'B')]);
  await refund(await previewRefund(NOVEMBER, 'all', { environment }), { environment });
  await rig.work();

  expect(await owedOn(rig, '2026-11-01')).toEqual([]);
});

test('ages run from the due date, and a group of release 0.1.0 is owed as one', async () => {
  const rig = await startBusiness({ cus_a: NO_FUNDS, cus_old: NO_FUNDS });
  await rig.bill([
    invoice('cus_a', 1, 'TODAY', { due_date: '2026-11-30' }),
    invoice('cus_a', 2, '30 DAYS', { due_date: '2026-10-31' }),
    invoice('cus_a', 4, '31 DAYS', { due_date: '2026-10-30' }),
    invoice('cus_a', 8, '91 DAYS', { issue_date: '2026-08-31' }),
    invoice('cus_old', 16, 'X'),
    invoice('cus_old', 32, 'Y'),
  ]);
  await rig.query(
    `UPDATE billonce.bills SET details = details - 'invoices', version = version + 1 WHERE customer = 'cus_old'`,
  );

  expect(await owedOn(rig, '2026-11-30')).toContain('X, Y 4800 retrying');
  expect(
    await inSnapshot(rig.database, (snapshot) =>
      agingOf(snapshot, dateRangeOf({ to: '2026-11-30', timeZone: 'UTC' })),
    ),
  ).toEqual({ usd: [100, 5000, 400, 0, 800] });
});

test('a rejected row stays owed in its month, once it is billed to the right customer', async () => {
  const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
  await rig.bill([invoice('cus_a', 5, 'A'), invoice('cus_typo', 7, 'B')]);
  const before = await owedOn(rig, '2026-11-01');
  await rig.clock.moveTo('2026-11-05T08:00:00Z');
  await rig.bill([invoice('cus_a', 5, 'A'), invoice('cus_b', 7, 'B')]);

  expect(before).toEqual(['B 700 held']);
  expect(await owedOn(rig, '2026-11-01')).toEqual(before);
  expect(await owedOn(rig, '2026-11-05')).toEqual([]);
});
