import { describe, expect, it } from 'vitest';
import type { ReadOptions } from '../../../core/sources/types.js';
import { readCsv } from './sources.js';

const usd = { currency: 'usd' };

async function readDueDates(dates: string[], options?: ReadOptions) {
  const lines = dates.map((date) => `cus_A,5,"${date}"`);
  const result = await readCsv(['customer,amount,Due date', ...lines], { ...usd, ...options });
  expect(result.causes).toEqual([]);
  return { days: result.rows.map((row) => row.dueOn), problem: result.dueDateProblem };
}

describe('dates', () => {
  it.each([
    '2027-02-03',
    '2027/2/3',
    '20270203',
    '2027-02-03T23:30:00-08:00',
    '2027-02-03 08:00',
    '3 Feb 2027',
    '03-Feb-27',
    'February 3, 2027',
    '1801656000',
  ])('reads %s', async (text) => {
    expect(await readDueDates([text])).toEqual({ days: ['2027-02-03'] });
  });

  it.each([
    ['31.01.2027', '2027-02-01', '2027-01-31'],
    ['1/31/2027 9:00 AM', '2027-01-02', '2027-01-31'],
  ])('take their order from a later %s', async (witness, first, last) => {
    const { days, problem } = await readDueDates([...Array(20_000).fill('01/02/2027'), witness]);
    expect([days[0], days.at(-1), problem]).toEqual([first, last, undefined]);
  });

  it('are left out where nothing shows their order, unless an option does', async () => {
    expect(await readDueDates(['01/02/2027', '02/02/2027'])).toEqual({
      days: [null, '2027-02-02'],
      problem: expect.stringMatching(/line 2.*--date-format/),
    });
    expect(await readDueDates(['01/02/2027', '1/2/27'], { dateFormat: 'day-first' })).toEqual({
      days: ['2027-02-01', '2027-02-01'],
    });
  });

  it('in doubt do not keep a long file in memory, or refuse it', async () => {
    const { days } = await readDueDates([...Array(150_000).fill('01/02/2027'), '31/01/2027']);
    expect([days.length, days[0]]).toEqual([150_001, null]);
  });

  it('are not trusted in a column that has both orders', async () => {
    expect(await readDueDates(['01/02/2027', '13/01/2027', '01/13/2027'])).toEqual({
      days: [null, null, null],
      problem: expect.stringContaining('two ways'),
    });
  });

  it.each(['2027-02-30', 'Net 30', '0001-01-01', '27/01/05', ''])(
    'do not include %j',
    async (text) => {
      expect(await readDueDates([text])).toEqual({ days: [null], problem: expect.any(String) });
    },
  );

  it('may be empty on some rows, or unreadable on settled ones', async () => {
    const lines = ['cus_A,5,2027-02-03,open', 'cus_B,5,,open', 'cus_C,5,soon,paid'];
    const result = await readCsv(['customer,amount,due_on,status', ...lines], usd);
    expect(result.dueDateProblem).toBeUndefined();
  });

  it('are not chosen between rival columns', async () => {
    const lines = ['customer,amount,due_on,due_at', 'cus_A,5,2027-02-03,2027-02-04'];
    expect(await readCsv(lines, usd)).toMatchObject({
      rows: [{ dueOn: null }],
      dueDateProblem: expect.stringContaining('--due-date-column'),
    });
  });
});

it.each([
  ['amount,tax', '12.00,2.00', 200],
  ['amount,VAT', '12,"1,90"', 190],
  ['total_amount_cents,taxes_amount_cents', '1200,200', 200],
  ['amount,tax,reference,type', '12.00,2.00,C-1,Credit note', -200],
  ['InvoiceAmountDue,TaxTotal,LineAmount,TaxAmount', '12.00,2.00,5.00,1.00', 200],
  ['InvoiceAmountDue,LineAmount,TaxAmount', '12.00,5.00,1.00', null],
  ['amount,tax', '12.00,20%', null],
  ['amount,tax', '12.00,1.995', null],
  ['amount,tax', '12.00,€2.00', null],
  ['amount,tax', '9000,1.250', null],
  ['amount_cents,tax', '1200,2', null],
])('reads the tax under %s from %s as %s', async (names, values, taxMinor) => {
  const result = await readCsv([`customer,${names}`, `cus_A,${values}`], usd);
  expect(result).toMatchObject({ rows: [{ taxMinor }], causes: [] });
});

it('notes what it could not read', async () => {
  const { notes } = await readCsv(['customer,amount,tax', 'cus_A,5,yes', 'cus_B,5,no'], usd);
  expect(notes).toContainEqual(
    expect.stringMatching(/^2 tax amounts could not be read. On line 2/),
  );
});

it.each([
  ['Invoice Number,Invoice ID', 'A-1,9001', '9001'],
  ['Invoice Number,id', 'A-1,in_1', 'in_1'],
  ['Invoice Number,id', 'A-1,1', null],
  ['Invoice Number,Invoice ID', 'A-1,9.00001E+11', null],
  ['Invoice ID', 'A-1', null],
])('reads the source id under %s from %s as %s', async (names, values, sourceId) => {
  const result = await readCsv([`customer,amount,${names}`, `cus_A,5,${values}`], usd);
  expect(result).toMatchObject({ rows: [{ reference: 'A-1', sourceId }], causes: [] });
});
