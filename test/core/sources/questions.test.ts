import { describe, expect, it } from 'vitest';
import { amend } from '../../../core/sources/description.js';
import { OpenQuestions, type Question } from '../../../core/sources/questions.js';
import type { ReadOptions } from '../../../core/sources/types.js';
import { fileOf, problemAt, read, readCsv, refusal } from './sources.js';

const usd = { currency: 'usd' };

async function questionsOf(reading: Promise<unknown>): Promise<readonly Question[]> {
  const outcome = await reading.catch((error: unknown) => error);
  expect(outcome).toBeInstanceOf(OpenQuestions);
  return (outcome as OpenQuestions).questions;
}

function withColumns(names: string, values: string, options: ReadOptions = usd) {
  return readCsv([`customer,amount,${names}`, `cus_A,500,${values}`], options);
}

describe('a column that nothing reads', () => {
  it.each([
    ['Payer Currency', 'JPY'],
    ['Code', 'EUR'],
    ['Still to pay', '120'],
    ['Restbetrag', '0'],
    ['Total incl. VAT', '595'],
    ['Deposit received', '50.00'],
    ['credits', '20'],
    ['refunded', 'true'],
    ['voided_at', '2027-01-02'],
    ['Zahlungsstatus', 'Mahnstufe 2'],
    ['state', 'draft'],
    ['Notes', 'Paid'],
    ['Etat', 'Payée'],
    ['billable', 'no'],
    ['is_open', 'false'],
    ['Amt Rcvd', '40'],
    ['Auth Code', '88'],
    ['collection_method', 'automatic'],
    ['state', 'collected'],
    ['credit_type', 'USD (cents)'],
    ['Dr/Cr', 'C'],
    ['doc_kind', 'Credit memo'],
    ['Transaction type', 'Journal'],
    ['type', 'credit'],
    ['type', 'Bill'],
    ['Supplier', 'Kiln'],
    ['id', 'ch_1'],
    ['unit', 'cents'],
    ['_fivetran_synced', '2027-01-02'],
    ['status', 'On hold'],
    ['status', 'applied'],
  ])('is asked about if %s is %s', async (name, value) => {
    const [{ text }] = await questionsOf(withColumns(name, value));
    expect(text).toContain(name === '_fivetran_synced' ? 'unit' : name);
  });

  it.each([
    ['state,country,shipping_status', 'Texas,US,packed'],
    ['account_status,plan,type', 'active,paid,purchase'],
    ['credit_limit,days_past_due,payment_terms', '9000,12,Net 30'],
    ['refunded,deleted_at,credit,is_test', '0.00,,0,false'],
    ['billing_currency,remaining', 'USD,500.00'],
    ['quantity,unit,created_at,id', '5,seats,2027-01-02,17'],
    ['last_payment_date,notes', '2026-12-01,Asked for a refund form'],
  ])('costs no question if %s is %s', async (names, values) => {
    expect((await withColumns(names, values)).bills).toEqual(['cus_A 50000 usd']);
  });

  it('is watched to the last row, and not on rows that are settled', async () => {
    const lines = ['customer,amount,status,refunded', 'cus_A,5,paid,5'];
    const open = Array<string>(30_000).fill('cus_B,5,open,0');
    expect((await readCsv([...lines, ...open], usd)).bills).toHaveLength(30_000);
    const late = readCsv([...lines, ...open, 'cus_C,5,open,2.50'], usd);
    expect(await questionsOf(late)).toMatchObject([{ samples: ['2.50'] }]);
  });

  it('is asked about in a known layout too', async () => {
    const lines = ['customer,amount,currency,rebillable,on_hold', 'cus_A,5,usd,yes,yes'];
    await expect(readCsv(lines)).rejects.toMatchObject(refusal('on_hold'));
  });
});

it('asks everything at once, and reads by the answers', async () => {
  const lines = [
    'customer,amount,Payer Ccy,status,Deposit',
    'cus_A,90.00,EUR,Chasing,15.00',
    'cus_B,700,JPY,open,',
    'cus_C,5.00,EUR,Binned,',
  ];
  const questions = await questionsOf(readCsv(lines, usd));
  const answers = [/owed/, /currency/, /cancelled/, /Take it off/];
  expect(questions).toHaveLength(answers.length);
  const layout = questions
    .map(({ choices }, index) => choices.find(({ label }) => answers[index].test(label))!.patch)
    .reduce(amend);
  expect(await readCsv(lines, { ...usd, layout })).toMatchObject({
    bills: ['cus_A 7500 eur', 'cus_B 700 jpy'],
    ignored: { voided: 1 },
    amountIsBalance: true,
  });
});

it('offers a balance or a subtraction, since both would take a payment off twice', async () => {
  const questions = await questionsOf(withColumns('Received,Remaining', '100,400'));
  expect(questions).toMatchObject([{ text: expect.stringContaining('"Remaining"') }]);
  const layout = questions[0].choices[0].patch;
  const { bills } = await withColumns('Received,Remaining', '100,400', { ...usd, layout });
  expect(bills).toEqual(['cus_A 40000 usd']);
});

it('asks what an empty status means', async () => {
  await expect(withColumns('status', '')).rejects.toMatchObject(refusal('"" under "status"'));
});

it('asks whether a payment is off the amount due, unless a total shows it', async () => {
  const withTotal = (total: number) =>
    readCsv(['customer,amount_due,amount_paid,total', `cus_A,70,20,${total}`], usd);
  expect((await withTotal(90)).bills).toEqual(['cus_A 7000 usd']);
  await expect(withTotal(70)).rejects.toMatchObject(refusal('been taken off'));
});

it("quotes the source's text in an option, for a shell", async () => {
  const [{ choices }] = await questionsOf(withColumns("Payer's $(currency)", 'EUR'));
  expect(choices[0].option).toBe(`--currency-column 'Payer'\\''s $(currency)'`);
});

describe('what stands around the table', () => {
  const withTitle = (title: string) => readCsv([title, 'customer,amount', 'cus_A,5'], usd);
  const withFields = (fields: object) => {
    const invoices = [{ customer: 'cus_A', amount: 5 }];
    return read(fileOf(JSON.stringify({ invoices, ...fields }), 'json'), usd);
  };

  it.each(['All amounts in EUR', 'Aged Payables', 'Figures in thousands', 'Page 1 of 3'])(
    'is asked about in the title %s',
    (title) => expect(withTitle(title)).rejects.toMatchObject(refusal(title)),
  );

  it.each([
    { has_more: true },
    { links: { next: '/invoices?page=2' } },
    { nextPageToken: 'abc' },
    { totalCount: 2 },
    { total: 40 },
    { page: 2 },
    { done: false },
    { pagination: { total_pages: 3 } },
    { currency: 'EUR' },
    { amounts: 'cents' },
  ])('is asked about in the envelope %j', async (fields) => {
    expect(await questionsOf(withFields(fields))).toHaveLength(1);
  });

  it('costs no question where it agrees with the rows', async () => {
    const fields = { page: 1, per_page: 50, next: null, count: 1, currency: 'usd', status: 'ok' };
    expect((await withFields(fields)).bills).toHaveLength(1);
    expect((await withTitle('Open invoices in USD - Page 1 of 1')).bills).toHaveLength(1);
  });
});

describe('an option does not override the source', () => {
  it.each<[string, string, ReadOptions, string]>([
    ['amount,status', '5,draft', { columns: { status: 'none' } }, '"draft"'],
    ['amount,status', '5,open\ncus_B,5,Closed', { columns: { status: 'none' } }, '"Closed"'],
    ['amount,currency', '5,jpy', { columns: { currency: 'none' } }, 'may give the currency'],
    ['total,balance', '5,2', { columns: { amount: 'total' } }, '"balance"'],
    ['amount_cents', '500', { amountUnit: 'major' }, 'contradicts'],
    ['line_total', '5', { columns: { amount: 'line_total' }, amountBelongsToInvoice: true }, 'own'],
    ['amount', '5', { layout: { amountPer: 'line' }, amountBelongsToInvoice: true }, 'own'],
    ['amount,qty,rate', '6,2,3', { amountBelongsToInvoice: true }, 'own'],
    ['invoice_total', '5', { layout: { amountPer: 'line' } }, 'contradicts'],
    ['amount', '5', { layout: { currency: 'eur' } }, 'contradicts'],
  ])('under %s holding %s, given %j', async (names, values, options, cause) => {
    const reading = readCsv([`customer,${names}`, `cus_A,${values}`], { ...usd, ...options });
    await expect(reading).rejects.toMatchObject(refusal(cause));
  });

  it('though it may turn off a status that says nothing of payment', async () => {
    const { bills } = await withColumns('status', 'gold', { ...usd, columns: { status: 'none' } });
    expect(bills).toHaveLength(1);
  });
});

describe('a description', () => {
  it("adds up an invoice's lines across batches, equal ones and discounts too", async () => {
    const lines = [...Array<string>(30_000).fill('Kiln,K1,1.00'), 'Kiln,K1,-50.00', 'Kiln,K2,3.00'];
    const layout = {
      columns: { customer: 'Who', reference: 'Doc', amount: 'Fee' },
      amountPer: 'line',
    } as const;
    const { bills } = await readCsv(['Who,Doc,Fee', ...lines], { ...usd, layout });
    expect(bills).toEqual(['Kiln 2995000 usd', 'Kiln 300 usd']);
  });

  it('may give hundredths of a currency that has no decimals', async () => {
    const options = { currency: 'jpy', layout: { unit: 'hundredths' } } as const;
    expect((await withColumns('notes', '', options)).bills).toEqual(['cus_A 5 jpy']);
  });

  it('may refuse a row, or the whole source', async () => {
    const values = { side: { in: { refuse: 'you owe it' } } };
    const { problems } = await withColumns('side', 'in', { ...usd, layout: { values } });
    expect(problems).toEqual([problemAt(2, 'you owe it')]);
    const reading = withColumns('side', 'in', { layout: { refuse: 'it lists payments' } });
    await expect(reading).rejects.toMatchObject(refusal('it lists payments'));
  });

  it('is named in the plan if it is a known one', async () => {
    const { layout, notes } = await withColumns('rebillable', 'yes');
    expect([layout, notes[0]]).toEqual(['billonce-report', expect.stringContaining(layout!)]);
  });
});
