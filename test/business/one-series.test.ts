// Everyday billing that must need no second series, and no arithmetic by hand.
import { describe, expect, test } from 'vitest';
import { Refusal } from '../../core/index.js';
import { DECEMBER, GOOD, NOVEMBER, NO_FUNDS, invoice, startBusiness } from './rig.js';

const ISSUED = { issue_date: '2026-10-31' };
const ISSUED_LATER = { issue_date: '2026-11-30' };

test('a customer is billed in two currencies', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  const rows = [invoice('cus_a', 100, 'A'), invoice('cus_a', 70, 'B', { currency: 'eur' })];

  await rig.bill(rows);
  await rig.bill(rows);

  await rig.expectOut({ cus_a: 100 }, 'usd');
  await rig.expectOut({ cus_a: 70 }, 'eur');
});

test.each([40, 100])('a further invoice, of %d, follows one that is paid', async (amount) => {
  const rig = await startBusiness({ cus_a: GOOD });
  await rig.bill([invoice('cus_a', 100, 'A')]);
  const rows = [invoice('cus_a', 100, 'A'), invoice('cus_a', amount, 'B')];

  await rig.bill(rows);
  await rig.bill(rows);

  await rig.expectOut({ cus_a: 100 + amount });
});

describe('a credit note', () => {
  test.each([
    [30, 70],
    [130, undefined],
  ])('of %d is netted once, however often it is listed', async (credit, inNovember) => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    const november = [invoice('cus_a', 100, 'A', ISSUED), invoice('cus_a', -credit, 'CN', ISSUED)];
    await rig.bill([...november, invoice('cus_b', 200, 'B', ISSUED)]);
    await rig.expectOut({ cus_a: inNovember, cus_b: 200 });

    await rig.skipTo('2026-12-01');
    const added = [
      invoice('cus_a', 90, 'C', ISSUED_LATER),
      invoice('cus_b', 10, 'D', ISSUED_LATER),
      invoice('cus_b', 15, 'E', ISSUED_LATER),
    ];
    await rig.bill([...november, ...added], DECEMBER);

    await rig.expectOut({ cus_a: 190 - credit, cus_b: 225 });
  });

  test('that records a refund is not also netted', async () => {
    const rig = await startBusiness({ cus_a: GOOD });
    await rig.bill([invoice('cus_a', 30, 'A')]);
    await rig.office.refund(NOVEMBER, ['cus_a']);
    await rig.passDays(1);

    await rig.skipTo('2026-12-01');
    const december = [invoice('cus_a', 100, 'B'), invoice('cus_a', -30, 'CN')];
    await rig.bill(december, DECEMBER);
    await rig.expectOut({});

    await rig.releaseAll(DECEMBER);
    await rig.bill(december, DECEMBER);

    await rig.expectOut({ cus_a: 100 });
  });
});

test.each([
  ['lists it again', [invoice('cus_a', 0.3, 'A', ISSUED)]],
  ['leaves it out', []],
])('a sum below the minimum joins the next bill, whose export %s', async (_, again) => {
  const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
  await rig.bill([invoice('cus_a', 0.3, 'A', ISSUED), invoice('cus_b', 20, 'B', ISSUED)]);

  await rig.skipTo('2026-12-01');
  const added = [invoice('cus_a', 10, 'C', ISSUED_LATER), invoice('cus_b', 21, 'D', ISSUED_LATER)];
  await rig.bill([...again, ...added], DECEMBER);

  await rig.expectOut({ cus_a: 10.3, cus_b: 41 });
});

test('an invoice that is not yet due is left to a later plan', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  const rows = [
    invoice('cus_a', 100, 'A', { due_date: '2026-11-01' }),
    invoice('cus_a', 40, 'B', { due_date: '2026-11-15' }),
  ];
  await rig.bill(rows, { ...NOVEMBER, dueBy: '2026-11-01' });
  await rig.expectOut({ cus_a: 100 });

  await rig.skipTo('2026-11-15');
  await rig.bill(rows, { ...NOVEMBER, dueBy: '2026-11-15' });

  await rig.expectOut({ cus_a: 140 });
});

describe.each([
  ['with references', (reference) => reference],
  ['without references', () => undefined],
])('a correction %s', (_, referenceOf) => {
  const file = (a, b) => [
    invoice('cus_a', a, referenceOf('A')),
    invoice('cus_b', b, referenceOf('B')),
  ];

  test('after payment moves only the difference, only with `adjust`, and only once', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.bill(file(100, 200));
    await rig.bill(file(140, 150));
    await rig.releaseAll();
    await rig.expectOut({ cus_a: 100, cus_b: 200 });

    for (const toCharge of [{ usd: 4000 }, {}]) {
      const plan = await rig.bill(file(140, 150), { ...NOVEMBER, adjust: true });
      await rig.passDays(2);

      expect(plan.toCharge.totals).toEqual(toCharge);
      await rig.expectOut({ cus_a: 140, cus_b: 150 });
    }
  });

  test("does not inflate the run's total", async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: NO_FUNDS });
    await rig.bill(file(100, 200));

    await rig.bill(file(140, 150), { ...NOVEMBER, adjust: true });

    const { totals } = await rig.office.status(NOVEMBER);
    expect(Object.values(totals.usd).reduce((sum, part) => sum + part)).toBe(29_000);
  });

  test('after an undo is billed under the same name', async () => {
    const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
    await rig.bill(file(100, 200));
    await rig.office.refund(NOVEMBER, 'all');
    await rig.passDays(1);
    await rig.expectOut({});

    await rig.bill(file(100, 20), { ...NOVEMBER, adjust: true });
    await rig.bill(file(100, 20), { ...NOVEMBER, adjust: true });

    await rig.expectOut({ cus_a: 100, cus_b: 20 });
  });
});

describe('the guards let pass', () => {
  test.each([
    ['weekly', 7, ['2026-W44', '2026-W45', '2026-W46']],
    ['daily', 1, ['2026-11-01', '2026-11-02', '2026-11-03']],
  ])('a flat %s price', async (series, days, periods) => {
    const rig = await startBusiness({ cus_a: GOOD });

    for (const period of periods) {
      await rig.bill([invoice('cus_a', 25)], { series, period });
      await rig.passDays(days);
    }

    await rig.expectOut({ cus_a: 75 });
  });

  test.each([
    ['with references', 'A', 'B'],
    ['without references', undefined, undefined],
  ])("last month's late payer, %s", async (_, first, second) => {
    const rig = await startBusiness({ cus_a: NO_FUNDS });
    await rig.bill([invoice('cus_a', 25, first)]);
    await rig.stripe.setBehaviour('cus_a', GOOD);
    await rig.skipTo('2026-11-18');

    await rig.skipTo('2026-12-01');
    await rig.bill([invoice('cus_a', 25, second)], DECEMBER);

    await rig.expectOut({ cus_a: 50 });
  });
});

test('a first period in cents, taken for dollars, is not charged', async () => {
  const customers = Array.from({ length: 12 }, (_, index) => `cus_${index}`);
  const rig = await startBusiness(Object.fromEntries(customers.map((id) => [id, GOOD])));
  for (const customer of customers) await rig.payOutside(customer, 25);
  await rig.skipTo('2026-12-01');

  const rows = customers.map((customer) => invoice(customer, 2500));
  await rig.bill(rows, DECEMBER).catch((error) => expect(error).toBeInstanceOf(Refusal));

  await rig.expectOut(Object.fromEntries(customers.map((id) => [id, 25])));
});

test('two callers that plan different customers at once both succeed', async () => {
  const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD });
  const files = [[invoice('cus_a', 100, 'A')], [invoice('cus_b', 20, 'B')]];

  const plans = await Promise.all(files.map((rows) => rig.office.plan(rows, NOVEMBER)));
  await Promise.all(plans.map((plan) => rig.office.start(plan)));
  await rig.work();

  await rig.expectOut({ cus_a: 100, cus_b: 20 });
});

test('a discarded plan cannot be approved', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  const plan = await rig.office.plan([invoice('cus_a', 100, 'A')], NOVEMBER);

  await rig.office.discard(plan);

  await expect(rig.office.start(plan)).rejects.toThrow(Refusal);
});

test('a report gives each invoice its own amount, tax, description and dates', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  const facts = [
    { tax: '10.00', description: 'Seats', issue_date: '2026-10-01', due_date: '2026-10-31' },
    { tax: '3.00', description: 'Storage', issue_date: '2026-10-02', due_date: '2026-11-01' },
  ];
  await rig.bill([invoice('cus_a', 100, 'A', facts[0]), invoice('cus_a', 30, 'B', facts[1])]);

  expect(await rig.office.report(NOVEMBER)).toMatchObject([
    { reference: 'A', amount: '100.00', ...facts[0] },
    { reference: 'B', amount: '30.00', ...facts[1] },
  ]);
});

test('show, skip, retry and refund take an invoice reference, and touch no other', async () => {
  const rig = await startBusiness({ cus_a: NO_FUNDS });
  await rig.bill([100, 30, 7].map((amount, index) => invoice('cus_a', amount, `INV-${index}`)));
  expect(await rig.office.show('inv-1')).toMatchObject([{ customer: 'cus_a' }]);

  await rig.office.skip(NOVEMBER, ['INV-0']);
  await rig.work();
  await rig.stripe.setBehaviour('cus_a', GOOD);
  await rig.office.retry(NOVEMBER, ['INV-1']);
  await rig.work();
  await rig.expectOut({ cus_a: 37 });

  await rig.office.refund(NOVEMBER, ['INV-2']);
  await rig.passDays(1);
  await rig.expectOut({ cus_a: 30 });
});
