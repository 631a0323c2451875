import { describe, expect, it } from 'vitest';
import { problemAt, readCsv } from './sources.js';

const HEADER = 'customer,amount,currency,reference,status,type';

async function readInvoices(...lines: string[]) {
  const result = await readCsv([HEADER, ...lines]);
  const invoices = result.rows.map((row) => [row.reference, row.amountMinor, row.settled]);
  return { ...result, invoices };
}

describe('a settled row', () => {
  it('is passed on and counted, where a draft is only counted', async () => {
    expect(
      await readInvoices(
        'cus_A,5,usd,A,Paid,',
        'cus_A,-5,usd,B,Void,',
        'cus_A,n/a,usd,C,Uncollectible,',
        'cus_A,5,usd,,Refunded,',
        'cus_A,5,usd,E,Draft,',
      ),
    ).toMatchObject({
      invoices: [
        ['A', 500, 'paid'],
        ['B', 0, 'voided'],
        ['C', 0, 'written off'],
        [null, 500, 'refunded'],
      ],
      causes: [],
      ignored: { paid: 1, voided: 1, 'written off': 1, refunded: 1, draft: 1 },
    });
  });

  it('needs only its customer and reference', async () => {
    const { rows, causes } = await readCsv([
      'customer,amount,currency,reference,status,payment_method',
      'cus_A,,,A,paid,Cheque',
    ]);
    expect(causes).toEqual([]);
    expect(rows).toMatchObject([{ reference: 'A', currency: 'xxx', paymentMethod: null }]);
  });

  it('is noted, and no problem, without a customer', async () => {
    const { rows, causes, notes } = await readInvoices('cus_A,5,usd,A,open,', ',5,usd,B,paid,');
    expect([rows.length, causes]).toEqual([1, []]);
    expect(notes).toContainEqual(expect.stringContaining('stopping no bill: 1 settled row'));
  });

  it.each(['1.23457E+11', '#REF!'])('is a problem if its reference became %s', async (text) => {
    const { rows, problems } = await readInvoices(`cus_A,5,usd,${text},paid,`);
    expect([rows, problems]).toEqual([[], [problemAt(2, 'the reference')]]);
  });

  it('settles no invoice if it is a payment or a quote', async () => {
    const result = await readInvoices('cus_A,5,usd,7,paid,Payment', 'cus_A,5,usd,8,void,Quote');
    expect(result).toMatchObject({ rows: [], causes: [] });
  });

  it('is not taken from a report', async () => {
    const lines = ['customer,amount,currency,reference,status,rebillable', 'cus_A,5,usd,A,paid,no'];
    expect(await readCsv(lines)).toMatchObject({ rows: [], amountIsBalance: true });
  });
});

describe('a credit note', () => {
  it('is negative, whichever sign it is written with', async () => {
    const { invoices, causes } = await readInvoices(
      'cus_A,(5.00),usd,A,open,',
      'cus_A,5,usd,B,unapplied,Credit Memo',
      'cus_A,-5,usd,C,open,Sales credit note',
    );
    expect(causes).toEqual([]);
    expect(invoices).toEqual(['A', 'B', 'C'].map((reference) => [reference, -500, null]));
  });

  it('is settled once it is used up', async () => {
    const { invoices } = await readInvoices(
      'cus_A,5,usd,A,Fully applied,Credit Note',
      'cus_A,0,usd,B,open,Credit Note',
      'cus_A,-5,usd,C,closed,',
    );
    expect(invoices).toEqual(['A', 'B', 'C'].map((reference) => [reference, 0, 'paid']));
  });

  it.each([
    ['cus_A,-5,usd,,open,', 'needs its own reference'],
    ['cus_A,-5,usd,A,partially applied,', 'amount_due'],
    ['cus_A,-5,usd,A,open,Payment', 'cannot be charged'],
    ['cus_A,5,usd,A,open,Bill credit note', 'cannot be charged'],
  ])('is not guessed from %s', async (line, cause) => {
    const { rows, problems } = await readInvoices(line);
    expect([rows, problems]).toEqual([[], [problemAt(2, cause)]]);
  });
});

it.each([
  ['total', false],
  ['invoice_amount', false],
  ['amount_due', true],
  ['Balance', true],
  ['Left unpaid', true],
])('says whether %s is a balance', async (amount, amountIsBalance) => {
  const options = { currency: 'usd', columns: { amount } };
  expect(await readCsv([`customer,${amount}`, 'cus_A,5'], options)).toMatchObject({
    amountIsBalance,
  });
});
