import { expect, test } from 'vitest';
import { reopen, skip } from '../../../core/index.js';
import { DAY_MS } from '../../support/clock.js';
import { FEBRUARY, firstReason, invoice, startPlanning, stuck } from './rig.js';

const on = (day, customer, amount, reference, status = 'open') =>
  invoice(customer, amount, reference, { issue_date: `2024-${day}`, status });
const february = { period: FEBRUARY };
const eighty = (...numbers) => numbers.map((n) => `cus_${n} 8000 usd`);

/** Each customer has paid January's invoice of 80.00. */
async function afterJanuary(count) {
  const rig = await startPlanning(count);
  const numbers = [...Array(count).keys()];
  await rig.bill(numbers.map((n) => on('01-05', `cus_${n}`, '80.00', `INV-100${n}`)));
  return rig;
}

test("under another numbering, last period's amount is held unless it is dated in a later period", async () => {
  const rig = await afterJanuary(5);

  const plan = await rig.bill(
    [
      on('01-31', 'cus_0', '80.00', 'SI-1'),
      on('01-04', 'cus_1', '80.00', '70001'),
      on('02-01', 'cus_2', '80.00', 'SI-3'),
      on('01-31', 'cus_3', '81.00', 'SI-4'),
      on('01-31', 'cus_4', '80.00', 'INV-1009'),
    ],
    february,
  );

  expect(stuck(plan)).toEqual({ drops: ['cus_0', 'cus_1'] });
  expect(firstReason(plan)).toContain('invoice INV-1000 (80.00 USD, paid)');
  expect(await rig.charged()).toEqual([...eighty(0, 1, 2, 2, 3, 4, 4), 'cus_3 8100 usd'].sort());
});

test('opening balances that carry the day of the move are held, and each answer stands', async () => {
  const rig = await startPlanning();
  await rig.bill([
    on('01-05', 'cus_0', '80.00', 'INV-1'),
    on('01-10', 'cus_0', '15.00', 'INV-2'),
    on('01-05', 'cus_1', '80.00', 'INV-3'),
  ]);
  const before = await rig.charged();
  const rows = [
    on('02-02', 'cus_0', '80.00', 'SI-11'),
    on('02-02', 'cus_0', '15.00', 'SI-12'),
    on('02-02', 'cus_0', '80.00', 'SI-13'),
    on('02-02', 'cus_1', '80.00', 'SI-14'),
    on('02-02', 'cus_1', '9.00', 'SI-15'),
  ];

  const plan = await rig.bill(rows, { ...february, daysAgo: 0 });
  expect(await rig.charged()).toEqual([...before, 'cus_1 8900 usd'].sort());

  const { environment } = rig.installation;
  await skip(plan, ['SI-11', 'SI-12'], { reason: 'the same debts', environment, waitMs: 0 });
  await rig.approve(await reopen(['SI-13'], { environment }));
  expect(stuck(await rig.bill(rows, february))).toEqual({});
  expect(await rig.charged()).toEqual([...before, 'cus_0 8000 usd', 'cus_1 8900 usd'].sort());
});

test("with no dates, an amount is held that this period's earlier bill has had already", async () => {
  const rig = await startPlanning();
  await rig.bill([invoice('cus_0', '80.00', 'INV-1')]);
  const owed = invoice('cus_0', '80.00', 'INV-2');
  await rig.bill([owed], { ...february, daysAgo: 0 });

  const plan = await rig.bill([owed, invoice('cus_0', '80.00', 'SI-7')], february);

  expect(firstReason(plan)).toContain('invoice INV-1 (80.00 USD, paid)');
  expect(await rig.charged()).toEqual(eighty(0, 0));
});

test('where a move keeps the dates, only the old invoice is held', async () => {
  const rig = await afterJanuary(1);

  await rig.bill(
    [on('01-05', 'cus_0', '80.00', 'SI-1'), on('02-05', 'cus_0', '80.00', 'SI-2')],
    february,
  );

  expect(await rig.charged()).toEqual(eighty(0, 0));
});

test('references that name their month, or are random, are no change of numbering', async () => {
  const rig = await startPlanning();
  await rig.bill([
    on('01-05', 'cus_0', '80.00', 'JAN-1'),
    on('01-05', 'cus_1', '80.00', 'c41f7a09-5d'),
  ]);

  await rig.bill(
    [
      on('02-05', 'cus_0', '80.00', 'FEB-1'),
      on('02-05', 'cus_1', '80.00', 'e93b22d8-7a'),
      on('02-09', 'cus_1', '80.00', '6ab0f31c-2e'),
    ],
    february,
  );

  expect(await rig.charged()).toEqual([...eighty(0, 0, 1), 'cus_1 16000 usd'].sort());
});

test('an old reference with letters added is held, whatever its date and amount', async () => {
  const rig = await afterJanuary(2);

  const plan = await rig.bill(
    [on('02-20', 'cus_0', '70.00', 'OB-INV-1000'), on('02-20', 'cus_1', '80.00', 'INV-1001-A')],
    february,
  );

  expect(stuck(plan)).toEqual({ drops: ['cus_0', 'cus_1'] });
  expect(await rig.charged()).toEqual(eighty(0, 1));
});

test('an invoice of the same day is held at its amount less a credit that a later bill took', async () => {
  const rig = await afterJanuary(1);
  const rows = [on('02-05', 'cus_0', '90.00', 'INV-1010'), on('01-20', 'cus_0', '-5.00', 'CN-1')];
  await rig.bill(rows, { ...february, daysAgo: 0 });

  await rig.bill([...rows, on('01-05', 'cus_0', '75.00', 'INV-7')], february);

  expect(await rig.charged()).toEqual(['cus_0 8000 usd', 'cus_0 8500 usd']);
});

test.each([
  ['in its own run', {}],
  ['in a later period', february],
])(
  'an unpaid invoice is held when it is listed as paid under a new reference %s',
  async (_, run) => {
    const rig = await startPlanning();
    const january = await rig.approve(
      await rig.plan([0, 1, 2, 3].map((n) => on('01-05', `cus_${n}`, '80.00', `INV-100${n}`))),
    );

    await rig.bill(
      [
        on('01-05', 'cus_0', '80.00', 'SI-1', 'paid'),
        on('01-05', 'cus_0', '80.00', 'SI-2', 'paid'),
        on('02-02', 'cus_1', '80.00', 'SI-3', 'paid'),
        on('02-02', 'cus_2', '80.00', 'INV-1009', 'paid'),
        on('02-02', 'cus_3', '81.00', 'SI-4', 'paid'),
      ],
      { ...run, daysAgo: 0 },
    );
    await rig.installation.drive(january);

    expect(await rig.charged()).toEqual(eighty(2, 3));
    const held = await rig.query(`SELECT amount_minor FROM billonce.bills WHERE status = 'held'`);
    expect(held).toEqual([{ amount_minor: 8000 }, { amount_minor: 8000 }]);
  },
);

test('an invoice that is still open is compared, even if the last period did not bill its customer', async () => {
  const rig = await startPlanning();
  await rig.approve(await rig.plan([on('01-05', 'cus_0', '80.00', 'INV-1')]));
  await rig.clock.advance(30 * DAY_MS);
  await rig.bill([on('02-05', 'cus_1', '80.00', 'SI-2')], february);

  await rig.bill([on('01-31', 'cus_0', '80.00', 'SI-9')], { period: '2024-03' });

  expect(await rig.charged()).toEqual(eighty(1));
});

test('two prefixes that recur side by side are both billed', async () => {
  const rig = await startPlanning(101);
  const others = [...Array(100).keys()].map((n) => on('01-05', `cus_${n}`, '9.00', `RENT-${n}`));
  await rig.bill([...others, on('01-05', 'cus_100', '80.00', 'RENT-100')], { daysAgo: 0 });
  await rig.bill([
    on('01-05', 'cus_100', '80.00', 'RENT-100'),
    on('01-06', 'cus_100', '80.00', 'SVC-1'),
  ]);

  await rig.bill(
    [on('02-05', 'cus_100', '80.00', 'RENT-200'), on('02-06', 'cus_100', '80.00', 'SVC-2')],
    february,
  );

  expect(await rig.charged()).toContain('cus_100 16000 usd');
});

test('a held invoice keeps its currency when the rest of its bill changes to another', async () => {
  const rig = await startPlanning();
  await rig.approve(
    await rig.plan([invoice('cus_0', '80.00', 'INV-1'), invoice('cus_0', '15.00', 'INV-2')]),
  );

  await rig.bill([
    invoice('cus_0', '70.00', 'INV-1', { currency: 'eur', status: 'open' }),
    invoice('cus_0', '13.00', 'INV 002', { currency: 'eur', status: 'paid' }),
  ]);

  expect(await rig.charged()).toEqual(['cus_0 7000 eur']);
  const held = await rig.query(
    `SELECT amount_minor, currency FROM billonce.bills WHERE status = 'held'`,
  );
  expect(held).toEqual([{ amount_minor: 1500, currency: 'usd' }]);
});

test('an invoice that was taken off a debit in flight stays off when it is listed under a new reference', async () => {
  const rig = await startPlanning([{ id: 'cus_0', paymentMethod: 'pm_usBankAccount_processing' }]);
  const [first, second] = [
    on('01-05', 'cus_0', '80.00', 'INV-1'),
    on('01-05', 'cus_0', '15.00', 'INV-2'),
  ];
  await rig.bill([first, second], { daysAgo: 0 });
  const paid = { ...first, status: 'paid' };
  await rig.bill([paid, second], { daysAgo: 0 });

  await rig.bill([{ ...paid, reference: 'OB-INV-1' }, second], { daysAgo: 0 });

  const [{ closing }] = await rig.query(
    `SELECT closing FROM billonce.bills WHERE status = 'processing'`,
  );
  expect(closing?.terms?.amountMinor).toBe(1500);
});
