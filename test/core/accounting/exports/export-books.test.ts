import { readFile, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import {
  books,
  exportBooks,
  previewRefund,
  refund,
  setAccounts,
  showAccounts,
} from '../../../../core/index.js';
import { DEBIT, GOOD, NOVEMBER, invoice, startBusiness } from '../../../business/rig.js';

const DATES = { from: '2026-11-01', to: '2026-11-30', timeZone: 'UTC' };
const FAILING_DEBIT = 'pm_usBankAccount_insufficientFunds';

async function exported({ environment }, options) {
  let text = '';
  const read = async (pieces) => {
    for await (const piece of pieces) text += piece;
  };
  await exportBooks(read, { ...DATES, environment, ...options });
  return text;
}
const rowsOf = async (rig, options) =>
  Papa.parse(await exported(rig, options), { header: true, skipEmptyLines: true }).data;
const minor = (text) => Number(text.replace('.', ''));
const sum = (rows, column) => rows.reduce((total, row) => total + minor(row[column]), 0);

test("every journal balances, and its clearing account equals Stripe's balance", async () => {
  const rig = await startBusiness({ cus_a: GOOD, cus_b: GOOD, cus_c: GOOD });
  const { environment, stripe } = rig;
  await stripe.configure({ pricing: { taxBasisPoints: 2000 } });
  await rig.bill([
    invoice('cus_a', 100, 'A'),
    invoice('cus_b', 50, 'B'),
    invoice('cus_c', 0, 'C', { amount: '9000', currency: 'jpy' }),
  ]);
  await rig.office.refund(NOVEMBER, ['B']);
  await stripe.chargeElsewhere({ amountMinor: 7000 });
  await stripe.addActivity({ amountMinor: -300, category: 'brand_new' });
  await rig.passDays(3);
  await stripe.payOutManually(2500);
  await setAccounts('hledger', { environment, accounts: { fees: 'costs:card fees' } });
  const { usd, jpy } = await stripe.statement();

  const input = await exported(rig, { format: 'hledger' });
  const hledger = await execa('hledger', ['-f-', '-s', 'balance', 'cur:USD', '-NOcsv'], { input });
  const balances = Papa.parse(hledger.stdout).data.slice(1);
  const { fee, tax } = usd.categories.charge;
  expect(
    Object.fromEntries(balances.map(([name, text]) => [name, minor(text.slice(0, -4))])),
  ).toEqual({
    'assets:stripe': usd.closing,
    'assets:receivable': -15_000,
    'assets:bank': 2500,
    'revenues:refunds': 5000,
    'revenues:other': -7000,
    'equity:suspense': 300,
    'costs:card fees': fee,
    'expenses:stripe:tax': tax,
  });

  const xero = await rowsOf(rig, { format: 'xero', currency: 'JPY' });
  expect(sum(xero, '*Amount')).toBe(0);
  expect(xero.find((row) => row['*AccountCode'] === 'STRIPE')['*Amount']).toBe(`${jpy.closing}`);
  const quickbooks = await rowsOf(rig, { format: 'quickbooks', currency: 'usd' });
  const clearing = quickbooks.filter((row) => row['Account Name'] === 'Stripe Clearing');
  expect(sum(quickbooks, 'Debits')).toBe(sum(quickbooks, 'Credits'));
  expect(sum(clearing, 'Debits') - sum(clearing, 'Credits')).toBe(usd.closing);
  const transactions = (await rowsOf(rig, {})).filter(({ currency }) => currency === 'usd');
  expect(sum(transactions, 'net')).toBe(usd.closing);

  const mixed = exportBooks(join(rig.folder, 'x.csv'), { ...DATES, environment, format: 'xero' });
  await expect(mixed).rejects.toThrow('holds one currency, and these dates have jpy, usd');
  expect(await readdir(rig.folder)).toEqual([]);
  await expect(exported(rig, { format: 'xero', currency: 'eur' })).rejects.toThrow(
    'Nothing was settled',
  );
});

test('cash application gives each invoice its own amount and date, and adds up', async () => {
  const rig = await startBusiness({ cus_a: GOOD, cus_old: DEBIT, cus_fails: FAILING_DEBIT });
  const { environment } = rig;
  await rig.bill([
    invoice('cus_a', 100, '=A'),
    invoice('cus_a', 30, 'B'),
    invoice('cus_a', -10, 'CREDIT'),
    invoice('cus_old', 16, 'X'),
    invoice('cus_old', 32, 'Y'),
    invoice('cus_fails', 70, 'FAILS'),
  ]);
  await rig.passDays(1);
  await refund(await previewRefund(NOVEMBER, ['B'], { environment, amount: '5.00' }), {
    environment,
  });
  await rig.passDays(8);
  await rig.query(
    `UPDATE billonce.bills SET details = details - 'invoices', version = version + 1 WHERE customer = 'cus_old'`,
  );
  await rig.expectOut({ cus_a: 115, cus_old: 48 });

  const rows = await rowsOf(rig, { table: 'cash-application' });

  expect(rows.map((row) => `${row.date} ${row.reference} ${row.amount}`).sort()).toEqual([
    "2026-11-01 '=A 100.00",
    '2026-11-01 B 30.00',
    '2026-11-01 CREDIT -10.00',
    '2026-11-01 X, Y 48.00',
    '2026-11-03 B -5.00',
  ]);
  const refunds = (await rowsOf(rig, {})).filter(({ category }) => category === 'refund');
  expect(refunds.map(({ invoices }) => invoices)).toEqual(['B']);
  const { totals } = await books({ ...DATES, environment });
  expect(sum(rows, 'amount')).toBe(totals.usd.gross - totals.usd.refunds);
});

test('no journal comes from an unfinished copy, and a refused name changes nothing', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  const { environment } = rig;
  const before = await showAccounts('xero', { environment });

  await expect(exported(rig, { format: 'xero', refresh: false })).rejects.toThrow('unfinished');
  await exported(rig, { format: 'xero' });
  await rig.clock.moveTo('2027-03-01T00:00:00Z');
  await expect(exported(rig, { format: 'xero', refresh: false })).rejects.toThrow('unfinished');
  await expect(
    setAccounts('xero', { environment, accounts: { fees: '404', tax: 'Sales Tax' } }),
  ).rejects.toThrow('Nothing was changed');
  expect(await showAccounts('xero', { environment })).toEqual(before);
});

test('the commands name an account, and write it to a journal', async () => {
  const rig = await startBusiness({ cus_a: GOOD });
  await rig.bill([invoice('cus_a', 100, 'A')]);
  const file = join(rig.folder, 'books.journal');

  await rig.cli(['accounts', 'hledger', 'payments=debtors']);
  await rig.cli(['books', '--from', DATES.from, '--to', DATES.to, '--out', file]);

  expect(await readFile(file, 'utf8')).toContain('debtors  -100.00 USD');

  const flags = [
    '--from',
    DATES.from,
    '--to',
    DATES.to,
    '--format',
    'hledger',
    '--currency',
    'eur',
  ];
  const { exitCode, stderr } = await rig.cli(['books', ...flags]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('Nothing was settled in eur')]);
});
