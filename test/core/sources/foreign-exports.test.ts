import { describe, expect, it } from 'vitest';
import { amend } from '../../../core/sources/description.js';
import { OpenQuestions, type Question } from '../../../core/sources/questions.js';
import type { ReadOptions } from '../../../core/sources/types.js';
import { savedLayout } from '../../../scripts/saved-layout.js';
import { fileOf, read, readCsv, refusal } from './sources.js';

const columns = { customer: 'Asiakas', amount: 'Summa', reference: 'none' };
const foreign = { currency: 'eur', layout: { columns } };

/** Three invoices, of 90.50, 70.25 and 40.75, with these further cells. */
function table(names: string, cells: string[], header = 'Asiakas,Summa'): string[] {
  const rows = ['Kiln,90.50', 'Loom,70.25', 'Mill,40.75'];
  return [`${header},${names}`, ...rows.map((row, at) => `${row},${cells[at]}`)];
}

async function questionsOf(lines: string[], options: ReadOptions = foreign) {
  const outcome = await readCsv(lines, options).catch((error: unknown) => error);
  expect(outcome).toBeInstanceOf(OpenQuestions);
  return (outcome as OpenQuestions).questions;
}

function answering({ choices }: Question, label: RegExp, options: ReadOptions = foreign) {
  const { patch } = choices.find((one) => label.test(one.label))!;
  return { ...options, layout: amend(options.layout, patch) };
}

describe.each([
  ['a date on some rows', ['', '2027-01-09', '']],
  ['a date beside fillers', ['0000-00-00', '1/29/2027', '0001-01-01']],
  ['a yes or no', ['true', 'true', 'false']],
  ['a code', ['avoin', 'avoin', 'maksettu']],
  ['a mark', ['', '*', '']],
  ['a share of the amount', ['90.50', '20.25', '0']],
])('%s under an unknown name', (_, cells) => {
  it('is asked about in a foreign source', async () => {
    const questions = await questionsOf(table('Tieto', cells));
    expect(questions.map(({ text }) => text)).toEqual([expect.stringContaining('"Tieto"')]);
  });

  it("costs no question in a team's own file", async () => {
    const { bills } = await readCsv(table('Tieto', cells, 'customer,amount'), { currency: 'eur' });
    expect(bills).toHaveLength(3);
  });
});

it('sees a date that only the last of many records has', async () => {
  const records = Array.from({ length: 4_100 }, () => ({ Asiakas: 'Kiln', Summa: '9.50' }));
  const rows = [...records, { ...records[0], Tieto: '2027-01-09' }];
  await expect(read({ kind: 'rows', rows }, foreign)).rejects.toMatchObject(refusal('"Tieto"'));
});

it('leaves out a draft once each code has its meaning', async () => {
  const lines = table('Kirjattu', ['true', 'true', 'false']);
  const first = answering((await questionsOf(lines))[0], /draft/);
  const second = answering((await questionsOf(lines, first))[0], /owed/, first);
  expect((await readCsv(lines, second)).bills).toEqual(['Kiln 9050 eur', 'Loom 7025 eur']);
});

describe('a total, what is paid and what is left', () => {
  const cells = ['0,90.50', '50,20.25', '40.75,0'];
  const owed = ['Kiln 9050 eur', 'Loom 2025 eur', 'Mill 0 eur'];

  it.each(['payments_made,payments_pending', 'payments_made,Avoinna', 'Suoritus,remains'])(
    'lead to the balance under %s, and nothing is taken off it',
    async (names) => {
      const lines = table(names, cells);
      const [question, ...others] = await questionsOf(lines);
      expect([others, question.choices.filter(({ patch }) => patch.subtract)]).toEqual([[], []]);
      const result = await readCsv(lines, answering(question, /Take the amount/));
      expect(result).toMatchObject({ bills: owed, amountIsBalance: true });
    },
  );

  it('are not offered as a balance while a subtraction is', async () => {
    const questions = await questionsOf(table('waived,remaining', cells));
    expect(questions.map(({ text }) => text)).toEqual([expect.stringContaining('"waived"')]);
  });

  it('cost no question once the payments are subtracted', async () => {
    const layout = { columns, subtract: ['Suoritus'] };
    const { bills } = await readCsv(table('Suoritus,remaining', cells), { ...foreign, layout });
    expect(bills).toEqual(owed);
  });

  it('cost no question where the balance is named as the amount', async () => {
    const lines = table('payments_made,Avoinna', cells, 'Asiakas,gross');
    const layout = { columns: { ...columns, amount: 'Avoinna' } };
    expect((await readCsv(lines, { ...foreign, layout })).bills).toEqual(owed);
  });

  it.each(['Summa', 'due'])(
    'are told from a number of days, with the amount in %s',
    async (amount) => {
      const lines = table('due,remaining', ['30,90.50', '30,20.25', '30,0']);
      const [question] = await questionsOf(lines, {
        ...foreign,
        layout: { columns: { ...columns, amount } },
      });
      expect(question.choices[0].option).toBe('--amount-column remaining');
    },
  );
});

it('asks for an unread invoice number, and offers no price', async () => {
  const lines = [
    'Asiakas,Summa,Rivi,Netto,Vero,Tosite',
    'Kiln,1240,1,1000,240,7001',
    'Loom,620,2,500,120,7002',
  ];
  const options = {
    currency: 'eur',
    layout: { columns: { customer: 'Asiakas', amount: 'Summa' }, ignore: ['Rivi'] },
  };
  const [question] = await questionsOf(lines, options);
  expect(question.choices.map(({ option }) => option)).toEqual([
    '--reference-column Tosite',
    '--reference-column none',
  ]);
  const { rows } = await readCsv(lines, answering(question, /Tosite/, options));
  expect(rows.map(({ reference }) => reference)).toEqual(['7001', '7002']);
});

describe('a list under an unknown key', () => {
  const bill = { customer: 'cus_A', amount: '5.50', currency: 'eur' };
  const readJson = (value: object) => read(fileOf(JSON.stringify(value), 'json'));

  it('is read if it is the only one, and its envelope is checked', async () => {
    expect((await readJson({ laskut: [bill] })).bills).toEqual(['cus_A 550 eur']);
    await expect(readJson({ laskut: [bill], has_more: true })).rejects.toMatchObject(
      refusal('one page'),
    );
    await expect(readJson({ a: [bill], b: [bill] })).rejects.toMatchObject(
      refusal('several lists'),
    );
  });

  it("is not read if it is one record's lines", async () => {
    const { bills } = await readJson({ ...bill, parts: [{ ...bill, amount: '1.00' }] });
    expect(bills).toEqual(['cus_A 550 eur']);
  });
});

it('saves the options in a layout that reads the source alone', async () => {
  const options: ReadOptions = {
    columns: { ...columns, tax: undefined },
    currency: 'eur',
    match: { by: 'metadata', key: 'tenant' },
    encoding: 'utf-8',
    layout: { ignore: ['Tieto'] },
  };
  const lines = table('Tieto', ['a', 'a', 'b']);
  const { layout, flags } = savedLayout(options);
  expect(await readCsv(lines, { layout })).toEqual(await readCsv(lines, options));
  expect(flags).toEqual(['--encoding']);
});

it('saves the unit, so that cents are never read as whole units the month after', async () => {
  const { layout, flags } = savedLayout({ columns, currency: 'eur', amountUnit: 'minor' });
  const { bills } = await readCsv(['Asiakas,Summa', 'Kiln,9050'], { layout });
  expect([bills, flags]).toEqual([['Kiln 9050 eur'], []]);
});

it("asks for the unit of whole amounts in a table that has a program's timestamps", async () => {
  const lines = ['Asiakas,Summa,Luotu', 'Kiln,9050,2027-01-04T09:15:00Z'];
  await expect(readCsv(lines, foreign)).rejects.toMatchObject(refusal('Which unit'));
});

describe("an unknown product's JSON", () => {
  const options = { currency: 'eur', layout: { columns: { ...columns, reference: 'Nro' } } };
  const record = (Summa, more) => ({ Asiakas: 'Kiln', Nro: `L-${Summa}`, Summa, ...more });
  const reading = (json, more) => read(fileOf(json, 'json'), { ...options, ...more });

  it.each(['12100', '12100.0'])('is asked for its unit, where an amount is %s', async (amount) => {
    const json = `{"sivu": 1, "laskut": [{"Asiakas": "Kiln", "Nro": "L-1", "Summa": ${amount}}]}`;
    await expect(reading(json)).rejects.toMatchObject(refusal('Which unit'));
    expect((await reading(json, { amountUnit: 'minor' })).bills).toEqual(['Kiln 12100 eur']);
  });

  it('is asked about a count in its envelope that is not that of its records', async () => {
    const laskut = [record(9.5), record(7.25), record(4.75)];
    await expect(reading(JSON.stringify({ sivuja: 2, laskut }))).rejects.toMatchObject(
      refusal('"sivuja"'),
    );
    expect((await reading(JSON.stringify({ sivuja: 1, rivit: 3, laskut }))).bills).toHaveLength(3);
  });

  it('is asked about a currency that has a prefix', async () => {
    const json = JSON.stringify([
      record(9.5, { raha: 'code:EUR' }),
      record(7.25, { raha: 'code:SEK' }),
    ]);
    await expect(reading(json)).rejects.toMatchObject(refusal('may give the currency'));
  });

  it('can be told that a flag marks credit notes', async () => {
    const json = JSON.stringify([
      record(9.5, { isCreditNote: false }),
      record(7.25, { isCreditNote: true }),
    ]);
    const { questions } = await reading(json).catch((error) => error);
    const { bills } = await reading(json, answering(questions[0], /credit notes/, options));
    expect(bills).toEqual(['Kiln 950 eur', 'Kiln -725 eur']);
  });
});

it('asks for the invoice number where the column of references is empty', async () => {
  const lines = table('reference,Nro', [',L-101', ',L-102', ',L-103']);
  const questions = await questionsOf(lines, {
    currency: 'eur',
    columns: { customer: 'Asiakas', amount: 'Summa' },
  });
  expect(questions.map(({ text }) => text)).toEqual([expect.stringContaining('invoice number')]);
});

it('asks whether yen in minor units are hundredths too', async () => {
  const json = JSON.stringify({ laskut: [{ Asiakas: 'Kiln', Summa: 500_000, currency: 'JPY' }] });
  const options: ReadOptions = { layout: { columns }, amountUnit: 'minor' };
  await expect(read(fileOf(json, 'json'), foreign)).rejects.toMatchObject(refusal('Which unit'));
  const { questions } = await read(fileOf(json, 'json'), options).catch((error) => error);
  const billsIf = async (label) =>
    (await read(fileOf(json, 'json'), answering(questions[0], label, options))).bills;
  expect(await billsIf(/means 50 /)).toEqual(['Kiln 5000 jpy']);
  expect(await billsIf(/means 5,000/)).toEqual(['Kiln 500000 jpy']);
});

it.each([
  ['in a foreign source', ['OFFER', 'OFFER', 'OFFER'], 'Asiakas,Summa', foreign],
  ['beside invoices', ['INVOICE', 'OFFER', 'INVOICE'], 'customer,amount', { currency: 'eur' }],
])('asks about an unknown type %s', async (_, types, header, options) => {
  const questions = await questionsOf(table('type', types, header), options);
  expect(questions.map(({ text }) => text)).toEqual([expect.stringContaining('"OFFER"')]);
});

it('tells a described number from its negative', async () => {
  const values = { Merkki: { '1': 'open', '-1': 'voided' } } as const;
  const options = { ...foreign, layout: { columns, values } };
  const { bills } = await readCsv(table('Merkki', ['1', '-1', '1']), options);
  expect(bills).toEqual(['Kiln 9050 eur', 'Mill 4075 eur']);
});

it('takes no names for statuses', async () => {
  const { bills } = await readCsv(table('Client name', ['Kiln', 'Loom', 'Mill']), foreign);
  expect(bills).toHaveLength(3);
});

it('asks for the invoice number in an export that has needed other answers', async () => {
  const lines = table('status,Nro', ['live,L-101', 'live,L-102', 'live,'], 'customer,amount');
  const options = { currency: 'eur', layout: { values: { status: { live: 'open' } } } } as const;
  const [question] = await questionsOf(lines, options);
  expect(question.choices[0].label).toContain('"Nro"');
});

it('asks which currency the amount is in, where a row names two', async () => {
  const lines = table('currency,base', ['USD,USD', 'EUR,USD', 'USD,USD'], 'customer,amount');
  const [question] = await questionsOf(lines, {});
  const { bills } = await readCsv(lines, answering(question, /currency from "base"/, {}));
  expect(bills).toEqual(['Kiln 9050 usd', 'Loom 7025 usd', 'Mill 4075 usd']);
});

it('asks what "pending" means among statuses that had to be explained', async () => {
  const lines = table('status', ['Shipped', 'Pending', 'Unpaid'], 'customer,amount');
  const layout = { values: { status: { Shipped: 'paid' } } } as const;
  const [question] = await questionsOf(lines, { currency: 'eur', layout });
  expect(question.text).toContain('"Pending"');
});

it('says that a list of payments cannot be read', async () => {
  const rows = [{ customer: 'Kiln', amount: '9.50', payments: [{ amount: '1.00' }] }];
  await expect(read({ kind: 'rows', rows }, { currency: 'eur' })).rejects.toMatchObject(
    refusal('is a list, which cannot be read'),
  );
});

it('refuses a list whose links include the next page', async () => {
  const items = [{ customer: 'cus_A', amount: '9.50', currency: 'eur' }];
  const reading = (...rels) =>
    read(
      fileOf(JSON.stringify({ items, links: rels.map((rel) => ({ rel, href: '/2' })) }), 'json'),
    );
  await expect(reading('self', 'next')).rejects.toMatchObject(refusal('one page'));
  expect((await reading('self')).bills).toEqual(['cus_A 950 eur']);
});

it('offers every balance that may be what is owed', async () => {
  const cells = ['90.50,90.50', '0.00,20.25', '40.75,40.75'];
  const [{ choices }] = await questionsOf(table('To pay today,To pay', cells));
  expect(choices.flatMap(({ patch }) => patch.columns?.amount ?? [])).toEqual([
    'To pay today',
    'To pay',
  ]);
});

it.each([
  ['amount_cents,deposit', '9050,10.00'],
  ['amount,deposit_cents', '90.50,10'],
])('subtracts nothing that is in another unit: %s', async (names, cells) => {
  const layout = { subtract: [names.split(',')[1]], currency: 'eur' };
  const { bills, causes } = await readCsv([`customer,${names}`, `cus_A,${cells}`], { layout });
  expect([bills, causes]).toEqual([[], [expect.stringContaining('another unit')]]);
});

it('asks before it bills a net amount that has tax beside it', async () => {
  const lines = ['customer,NetAmount,VATAmount', 'cus_A,100.00,20.00'];
  const options = { currency: 'gbp', columns: { amount: 'NetAmount' } };
  const [question] = await questionsOf(lines, options);
  expect(question.text).toContain('before tax');
  expect((await readCsv(lines, answering(question, /No tax/, options))).bills).toHaveLength(1);
});

it('asks about an invoice that was never posted', async () => {
  const lines = table('Posted', ['true', 'false', 'true'], 'customer,amount');
  expect((await questionsOf(lines, { currency: 'eur' }))[0].text).toContain('"Posted"');
});
