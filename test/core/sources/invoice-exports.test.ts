import { describe, expect, it } from 'vitest';
import { problemAt, readCsv } from './sources.js';

const usd = { currency: 'usd' };

it("takes an invoice's amount due from an export with a row for each line item", async () => {
  const result = await readCsv([
    '*ContactName,EmailAddress,*InvoiceNumber,Total,InvoiceAmountPaid,InvoiceAmountDue,LineAmount,Currency,Status',
    'Kiln,pay@kiln.example,K-7,90.00,20.00,70.00,60.00,NZD,Awaiting Payment',
    'Kiln,pay@kiln.example,K-7,90.00,20.00,70.00,30.00,NZD,Awaiting Payment',
    'Loom,pay@loom.example,K-8,10.00,10.00,0.00,10.00,NZD,Paid',
    'Mill,,K-9,15.00,0.00,15.00,15.00,NZD,Draft',
  ]);
  expect(result).toMatchObject({
    bills: ['pay@kiln.example 7000 nzd', 'pay@kiln.example 7000 nzd'],
    causes: [],
    match: { by: 'email' },
    amountBelongsToInvoice: true,
    ignored: { paid: 1, draft: 1 },
  });
  expect(result.notes).toContain('Amounts are from "InvoiceAmountDue", in major units.');
});

it('reads a report whose customers are headings, and bills no subtotal', async () => {
  const result = await readCsv(
    [
      'Unpaid invoices',
      ',Transaction type,Num,Amount,Open balance',
      'Total Fitness Ltd,,,,',
      ',Invoice,71,900.00,400.00',
      ',Invoice,72,"2,000.00","2,000.00"',
      'Total for Total Fitness Ltd,,,"$2,900.00","$2,400.00"',
      'Loom,,,,',
      ',Invoice,73,5.00,5.00',
      'Total for Loom,,,$5.00,$5.00',
      'TOTAL,,,"$2,905.00","$2,405.00"',
      'Printed on Monday',
    ],
    usd,
  );
  expect(result).toMatchObject({
    bills: ['Total Fitness Ltd 40000 usd', 'Total Fitness Ltd 200000 usd', 'Loom 500 usd'],
    causes: [],
    match: { by: 'name' },
    amountBelongsToInvoice: false,
  });
});

it.each([
  ['customer,email', 'cus_A,a@x.example', 'cus_A', { by: 'id' }],
  ['customer,email', 'Kiln,a@x.example', 'a@x.example', { by: 'email' }],
  ['customer,receipt_email', 'Kiln,a@x.example', 'Kiln', { by: 'name' }],
  [
    'Customer External ID,customer_name',
    'k1,Kiln',
    'k1',
    { by: 'metadata', key: 'customer_external_id' },
  ],
])('finds the customer among %s holding %s', async (names, values, customer, match) => {
  const result = await readCsv([`${names},amount`, `${values},5`], usd);
  expect(result).toMatchObject({ rows: [{ customer }], match });
});

describe('statuses', () => {
  it('each have a veto, even where an option names another', async () => {
    const lines = [
      'customer,amount,status,payment_status',
      'cus_A,1,finalized,pending',
      'cus_B,-2,voided,pending',
      'cus_C,3,finalized,succeeded',
    ];
    expect(await readCsv(lines, { ...usd, columns: { status: 'payment_status' } })).toMatchObject({
      bills: ['cus_A 100 usd'],
      causes: [],
      ignored: { voided: 1, paid: 1 },
    });
  });

  it.each([
    ['status', 'Partially paid', 'already paid'],
    ['amount_paid', '2.00', 'already paid'],
    ['paid_at', '2026-12-01', 'already paid'],
    ['type', 'Estimate', 'cannot be charged'],
    ['type', 'Credit Note', 'needs its own reference'],
  ])('are not guessed from %s %j', async (name, value, cause) => {
    const { rows, problems } = await readCsv([`customer,amount,${name}`, `cus_A,5,${value}`], usd);
    expect([rows, problems]).toEqual([[], [problemAt(2, cause)]]);
  });
});

describe('total rows', () => {
  const rows = ['Kiln,10.00,usd', 'Total Fitness Ltd,2.50,usd', 'Loom,4.00,eur'];
  const withRows = (above: string[], below: string[]) =>
    readCsv(['customer,amount,currency', ...above, ...rows, ...below]);

  it.each([
    [[], ['Total,12.50,usd', 'Total EUR,4.00,']],
    [[], ['Loom Total,4.00,eur', 'Grand Total:,16.50,']],
    [['Total,12.50,usd'], []],
  ])('are checked and never billed: %j %j', async (above, below) => {
    expect(await withRows(above, below)).toMatchObject({
      bills: ['Kiln 1000 usd', 'Total Fitness Ltd 250 usd', 'Loom 400 eur'],
      causes: [],
    });
  });

  it('are a problem where they disagree, above or below', async () => {
    const { problems } = await withRows(['Total,12.51,usd'], ['Total for Loom,5.00,eur']);
    expect(problems).toEqual([problemAt(2, '12.50 USD'), problemAt(6, '4.00 EUR')]);
  });

  it('do not include a customer called Total who has an invoice', async () => {
    const { bills } = await readCsv(['customer,amount,reference', 'Kiln,5,A1', 'Total,5,A2'], usd);
    expect(bills).toEqual(['Kiln 500 usd', 'Total 500 usd']);
  });
});
