import { expect, test } from 'vitest';
import { reopen, skip, start, status } from '../../../core/index.js';
import { changeRunState } from '../../../core/ledger/runs.js';
import { summaryLines } from '../../../scripts/output/status.js';
import { FEBRUARY, firstReason, invoice, printed, row, startPlanning, stuck } from './rig.js';

const ofJanuary = (customer, amount, reference) =>
  invoice(customer, amount, reference, { issue_date: '2024-01-05' });
const ofFebruary = (customer, amount, reference) =>
  invoice(customer, amount, reference, { issue_date: '2024-02-05' });
const HELD_CREDIT = { renamed_credit: ['cus_0'], credit_in_doubt: ['cus_0'] };
const february = { period: FEBRUARY };

test('an invoice under a new reference is held if its day agrees, and its amount or number, or its prefix is new', async () => {
  const rig = await startPlanning(6);
  await rig.bill([0, 1, 2, 3, 4, 5].map((n) => ofJanuary(`cus_${n}`, '80.00', `INV-100${n}`)));
  const before = await rig.charged();

  const plan = await rig.bill(
    [
      ofJanuary('cus_0', '80.00', 'INV-7'),
      ofJanuary('cus_1', '30.00', 'INV-2024-1001'),
      ofJanuary('cus_2', '31.00', 'INV-1009'),
      ofFebruary('cus_3', '80.00', 'SI-1003'),
      ofJanuary('cus_4', '80.00', 'INV-1004'),
      ofJanuary('cus_4', '80.00', 'INV-1010'),
      ofJanuary('cus_5', '32.00', 'SI-505'),
    ],
    february,
  );

  expect(stuck(plan)).toEqual({ drops: ['cus_0', 'cus_1', 'cus_5'] });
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

    expect(stuck(plan)).toEqual(HELD_CREDIT);
    expect(await rig.charged()).toEqual(['cus_0 40000 usd']);

    await skip(plan, [name], {
      reason: 'the same',
      environment: rig.installation.environment,
      waitMs: 0,
    });
    await rig.bill(rows, february);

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

test('an invoice is held in another series at its amount after a correction or a credit', async () => {
  const rig = await startPlanning();
  const credited = [ofJanuary('cus_1', '310.00', 'P-2'), ofJanuary('cus_1', '-47.00', 'C-1')];
  const listing = (lowered, raised) => [
    ofJanuary('cus_0', lowered, 'P-1'),
    ofJanuary('cus_2', raised, 'P-3'),
    ...credited,
  ];
  await rig.bill(listing('200.00', '120.00'), { daysAgo: 0 });
  const { environment, work } = rig.installation;
  await start((await rig.plan(listing('180.00', '140.00'), { adjust: true })).id, { environment });
  await work();
  const before = await rig.charged();

  const plan = await rig.bill(
    [
      ofJanuary('cus_0', '180.00', 'Q-7'),
      ofJanuary('cus_1', '263.00', 'Q-8'),
      ofJanuary('cus_2', '140.00', 'Q-9'),
    ],
    { series: 'other' },
  );

  expect(stuck(plan).drops.toSorted()).toEqual(['cus_0', 'cus_1', 'cus_2']);
  expect(printed(plan)).toContain('invoice P-3 (140.00 USD, paid)');
  expect(await rig.charged()).toEqual(before);
});

test('a cancelled invoice that was paid under a new reference is held when its own file is run again', async () => {
  const rig = await startPlanning();
  const old = [ofJanuary('cus_0', '77.00', 'P-13')];
  const january = await rig.approve(await rig.plan(old));
  await changeRunState(rig.context.database, january, 'cancel', { actor: 'test' });
  await rig.installation.drive(january);
  await rig.bill([ofJanuary('cus_0', '77.00', 'Q-83')], february);

  expect(stuck(await rig.bill(old))).toEqual({ drops: ['cus_0'] });
  const shown = summaryLines(await status(january, { environment: rig.installation.environment }));
  expect(shown.join('\n')).toMatch(
    /cus_0 +P-13 +77.00 USD +held +it may be a reissue of invoice Q-83/,
  );
  expect(await rig.charged()).toEqual(['cus_0 7700 usd']);
});

test('what is left of a renamed credit note is given once, under either reference', async () => {
  const rig = await startPlanning();
  await rig.bill([ofJanuary('cus_0', '40.00', 'A'), ofJanuary('cus_0', '-100.00', 'CN-2')]);
  const owed = ofFebruary('cus_0', '151.00', 'B');
  const whole = await rig.plan([owed, ofJanuary('cus_0', '-100.00', 'SC-72')], february);
  expect(printed(whole)).toContain(
    'CN-2, of which 40.00 USD has been given: if so, list it at the 60.00 USD',
  );

  await rig.bill([owed, ofJanuary('cus_0', '-60.00', 'SC-72')], february);
  const unedited = [
    ofFebruary('cus_0', '70.00', 'C'),
    owed,
    ofJanuary('cus_0', '-100.00', 'SC-72'),
  ];
  expect(stuck(await rig.plan(unedited, february))).toEqual(HELD_CREDIT);
  const again = [ofFebruary('cus_0', '70.00', 'C'), ofJanuary('cus_0', '-100.00', 'CN-2')];

  expect(stuck(await rig.bill(again, { series: 'other' }))).toEqual(HELD_CREDIT);
  expect(await rig.charged()).toEqual(['cus_0 9100 usd']);
});

test('a held credit note that is reopened as a new one is given, once', async () => {
  const rig = await startPlanning();
  await rig.bill([ofJanuary('cus_0', '500.00', 'A'), ofJanuary('cus_0', '-100.00', 'CM-17')]);
  const rows = [ofFebruary('cus_0', '520.00', 'B'), ofJanuary('cus_0', '-100.00', 'CM-18')];
  await rig.bill(rows, { ...february, daysAgo: 0 });

  await rig.approve(await reopen(['CM-18'], { environment: rig.installation.environment }));
  await rig.bill(rows, february);
  await rig.bill([ofFebruary('cus_0', '30.00', 'C'), ...rows], february);

  expect(await rig.charged()).toEqual(['cus_0 3000 usd', 'cus_0 40000 usd', 'cus_0 42000 usd']);
});

test('a renamed credit note does not join itself on a bill that keeps an unlisted invoice', async () => {
  const rig = await startPlanning();
  const first = ofJanuary('cus_0', '500.00', 'A');
  await rig.approve(
    await rig.plan([
      first,
      ofJanuary('cus_0', '200.00', 'B'),
      ofJanuary('cus_0', '-100.00', 'CM-17'),
    ]),
  );

  await rig.bill([first, ofJanuary('cus_0', '-100.00', '17')]);

  expect(await rig.charged()).toEqual(['cus_0 60000 usd']);
});
