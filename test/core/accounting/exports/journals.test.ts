import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { totalsOf } from '../../../../core/accounting/categories.js';
import {
  DEFAULT_ACCOUNTS,
  problemsWith,
} from '../../../../core/accounting/exports/account-names.js';
import { hledgerJournal } from '../../../../core/accounting/exports/hledger.js';
import { journalImport } from '../../../../core/accounting/exports/journal-imports.js';

const dayOf = (index) => new Date(Date.UTC(2027, 0, 1 + index)).toISOString().slice(0, 10);
/** Each day makes an entry of four rows. */
const days = (count, currency = 'usd') =>
  Array.from({ length: count }, (_, index) => ({
    date: dayOf(index),
    category: 'charge',
    origin: 'billonce',
    currency,
    amountMinor: 1000,
    feeMinor: 60,
    taxMinor: 10,
    netMinor: 940,
  }));
const rowsOf = (format, lines) =>
  journalImport(format, lines, DEFAULT_ACCOUNTS[format]).trimEnd().split('\n');

test('Xero has signed amounts, and QuickBooks a column for each side', () => {
  expect(rowsOf('xero', days(1)).slice(1, 3)).toEqual([
    'Stripe USD 2027-01-01,01 Jan 2027,Stripe balance,STRIPE,Tax Exempt,9.40,,,,',
    'Stripe USD 2027-01-01,01 Jan 2027,Invoices paid,STRIPEPAID,Tax Exempt,-10.00,,,,',
  ]);
  expect(rowsOf('quickbooks', days(1, 'jpy')).slice(1, 3)).toEqual([
    'STRIPE-JPY-2027-01-01,2027-01-01,Stripe Clearing,Stripe balance,940,,',
    'STRIPE-JPY-2027-01-01,2027-01-01,Stripe Invoice Receipts,Invoices paid,,1000,',
  ]);
});

test('a file that would be too long sums by month, and one still too long is refused', () => {
  expect(rowsOf('xero', days(74))).toHaveLength(297);
  expect(rowsOf('xero', days(75))).toHaveLength(13);
  expect(rowsOf('xero', days(75))[1]).toContain(
    '2027-01,31 Jan 2027,Stripe balance,STRIPE,Tax Exempt,291.40',
  );
  expect(rowsOf('quickbooks', days(249))).toHaveLength(997);
  expect(rowsOf('quickbooks', days(250))).toHaveLength(37);
  expect(() => rowsOf('xero', days(2400))).toThrow('Export a year at a time');
});

test("hledger reads one month's journal after another, with no second opening balance", async () => {
  const journal = (index, opening) =>
    hledgerJournal(
      {
        from: dayOf(index),
        to: dayOf(index),
        timeZone: 'UTC',
        balances: { kwd: { opening, closing: opening + 940 } },
      },
      days(2, 'kwd').slice(index, index + 1),
      ['kwd'],
      DEFAULT_ACCOUNTS.hledger,
    );
  const input = journal(0, 1000) + journal(1, 1940);

  const { stdout } = await execa('hledger', ['-f-', '--strict', 'balance', '-Ocsv'], { input });

  expect(stdout).toContain('"assets:stripe","2.880 KWD"');
  expect(stdout).toContain('"equity:opening","-1.000 KWD"');
});

describe('account names', () => {
  test.each(Object.keys(DEFAULT_ACCOUNTS))('the defaults for %s pass', (format) => {
    expect(problemsWith(format, DEFAULT_ACCOUNTS[format])).toEqual([]);
  });

  test.each([
    ['xero', 'fees', 'Bank Fees', 'not an account code'],
    ['xero', 'fees', '12345678901', 'not an account code'],
    ['xero', 'fees', '=1+1', 'formula'],
    ['xero', 'fees', 'stripe', 'is the clearing account'],
    ['xero', 'opening', '900', 'has no "opening"'],
    ['quickbooks', 'payments', 'Accounts Receivable (A/R)', 'needs a customer'],
    ['quickbooks', 'fees', 'Fees:', 'colon'],
    ['quickbooks', 'fees', '', 'is empty'],
    ['hledger', 'fees', 'fees  5 USD', 'two spaces'],
    ['hledger', 'fees', 'assets:stripe:fees', 'under it'],
    ['hledger', 'fees', '(fees)', 'starts with a mark'],
    ['hledger', 'fees', 'fees\ninclude other', 'control character'],
  ])('%s cannot take %s as %j', (format, role, name, problem) => {
    const accounts = { ...DEFAULT_ACCOUNTS[format], [role]: name };
    expect(problemsWith(format, accounts)).toEqual([expect.stringContaining(problem)]);
  });
});

test('tax that Stripe takes apart from its fees counts as tax on fees', () => {
  const tax = { category: 'tax', origin: 'account', feeMinor: 0, taxMinor: 0 };
  const lines = [{ ...days(1)[0], ...tax, amountMinor: -70, netMinor: -70 }];
  expect(totalsOf(lines)).toMatchObject({ fees: 70, taxOnFees: 70, other: 0, net: -70 });
  expect(rowsOf('xero', lines)[2]).toContain(`,${DEFAULT_ACCOUNTS.xero.tax},`);
});
