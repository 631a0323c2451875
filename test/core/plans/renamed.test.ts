import { expect, test } from 'vitest';
import { skip } from '../../../core/index.js';
import { FEBRUARY, firstReason, invoice, row, startPlanning, stuck } from './rig.js';

const ofJanuary = (customer, amount, reference) =>
  invoice(customer, amount, reference, { issue_date: '2024-01-05' });
const ofFebruary = (customer, amount, reference) =>
  invoice(customer, amount, reference, { issue_date: '2024-02-05' });
const february = { period: FEBRUARY };

test('an invoice under a new reference is held if its day agrees, and its amount or number', async () => {
  const rig = await startPlanning();
  await rig.bill([0, 1, 2, 3, 4].map((n) => ofJanuary(`cus_${n}`, '80.00', `INV-100${n}`)));
  const before = await rig.charged();

  const plan = await rig.bill(
    [
      ofJanuary('cus_0', '80.00', 'X7'),
      ofJanuary('cus_1', '30.00', 'SI-2024-1001'),
      ofJanuary('cus_2', '31.00', 'INV-1009'),
      ofFebruary('cus_3', '80.00', 'SI-1003'),
      ofJanuary('cus_4', '80.00', 'INV-1004'),
      ofJanuary('cus_4', '80.00', 'INV-1010'),
    ],
    february,
  );

  expect(stuck(plan)).toEqual({ drops: ['cus_0', 'cus_1'] });
  expect(firstReason(plan)).toContain('invoice INV-1000 (80.00 USD, paid)');
  expect(await rig.charged()).toEqual(
    [...before, 'cus_2 3100 usd', 'cus_3 8000 usd', 'cus_4 8000 usd'].sort(),
  );
});

test("another series' invoice of the same day is held only at the same amount, until that is allowed", async () => {
  const rig = await startPlanning();
  await rig.bill([ofJanuary('cus_0', '80.00', 'RENT-7'), ofJanuary('cus_1', '80.00', 'RENT-8')]);
  const parking = [ofJanuary('cus_0', '80.00', 'PARK-7'), ofJanuary('cus_1', '9.00', 'PARK-8')];

  expect(stuck(await rig.bill(parking, { series: 'parking' }))).toEqual({ drops: ['cus_0'] });
  expect(await rig.charged()).toEqual(['cus_0 8000 usd', 'cus_1 8000 usd', 'cus_1 900 usd']);

  await rig.bill(parking, { series: 'parking', allowLookAlikes: true });

  expect((await rig.charged()).filter((charge) => charge === 'cus_0 8000 usd')).toHaveLength(2);
});

test.each(['17', 'CN-17'])(
  'a credit note that was given as CM-17 is not given again as %s',
  async (name) => {
    const rig = await startPlanning();
    await rig.bill([ofJanuary('cus_0', '500.00', 'A'), ofJanuary('cus_0', '-100.00', 'CM-17')]);

    const rows = [ofFebruary('cus_0', '520.00', 'B'), ofJanuary('cus_0', '-100.00', name)];
    const plan = await rig.bill(rows, february);

    expect(stuck(plan)).toEqual({ drops: ['cus_0'] });
    expect(await rig.charged()).toEqual(['cus_0 40000 usd', 'cus_0 52000 usd']);
  },
);

test('a credit note that is renamed before its bill is paid is given once', async () => {
  const rig = await startPlanning();
  const listing = (name) => [
    ofJanuary('cus_0', '500.00', 'A'),
    ofJanuary('cus_0', '-100.00', name),
  ];
  await rig.approve(await rig.plan(listing('CM-17')));

  await rig.bill(listing('17'));

  expect(await rig.charged()).toEqual(['cus_0 40000 usd']);
});

test.each(['a bill', 'a rejected row'])(
  'the skip of %s holds its invoice under another spelling',
  async (kind) => {
    const rig = await startPlanning();
    if (kind === 'a rejected row')
      await rig.approve(await rig.plan([ofJanuary('cus_0', '70.00', 'OLD')]));
    const january = await rig.approve(await rig.plan([ofJanuary('cus_0', '75.00', 'INV-1016')]));
    const { environment } = rig.installation;
    await skip(january, ['INV-1016'], { reason: 'paid by cheque', environment, waitMs: 0 });
    await rig.installation.drive(january);

    const plan = await rig.bill([invoice('cus_0', '75.00', '1016')], february);

    expect(firstReason(plan)).toContain('invoice INV-1016 (75.00 USD, skipped)');
    expect(await rig.charged()).not.toContain('cus_0 7500 usd');
  },
);

test('a row with no reference is held if it equals one invoice of a recent bill, or their sum before credits', async () => {
  const rig = await startPlanning();
  await rig.bill(
    ['cus_0', 'cus_1', 'cus_2'].flatMap((customer) => [
      invoice(customer, '90.00', `${customer}-A`),
      invoice(customer, '60.00', `${customer}-B`),
      invoice(customer, '-10.00', `${customer}-C`),
    ]),
    { daysAgo: 0 },
  );
  const before = await rig.charged();

  const rows = [row('cus_0', '90.00'), row('cus_1', '150.00'), row('cus_2', '10.00')];
  const plan = await rig.bill(rows, { series: 'other' });

  expect(stuck(plan)).toEqual({ look_alike: ['cus_0', 'cus_1'] });
  expect(await rig.charged()).toEqual([...before, 'cus_2 1000 usd'].sort());
});
