import { truncateSync } from 'node:fs';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { fileOf, problemAt, read, readCsv, refusal } from './sources.js';

const HEADER = 'customer,amount,currency,description';
const CLEAN = `${HEADER}\ncus_A,12.50,eur,Café €\ncus_B,900,jpy,Tea\n`;

it.each([
  ['semicolons and decimal commas', CLEAN.replaceAll(',', ';').replace('.', ',')],
  ['tabs', CLEAN.replaceAll(',', '\t')],
  ['spaces and quotes', CLEAN.replace(/,([^,\n]+)/g, ', "$1"')],
  ['Windows line ends', CLEAN.replaceAll('\n', '\r\n')],
  ['mixed line ends', CLEAN.replace('\n', '\r')],
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ['decomposed accents', CLEAN.normalize('NFD')],
  ['titles and empty rows', `sep=,\nMarch; final\nRows:,2\n\n${CLEAN},,,\n \n`],
  ['a repeated header', CLEAN.replace('cus_B', `${HEADER}\ncus_B`)],
  ['a lone remark', CLEAN.replace('cus_B', ',,,checked\ncus_B')],
  ['trailing separators', CLEAN.replaceAll('\n', ',\n')],
  ['other column names', CLEAN.replace(HEADER, 'Stripe Customer ID ,AMOUNT DUE,Ccy,Desc')],
])('gives the clean result for a file with %s', async (_, content) => {
  const { bills, rows, causes } = await read(fileOf(content));
  expect([bills, causes]).toEqual([['cus_A 1250 eur', 'cus_B 900 jpy'], []]);
  expect(rows[0].description).toBe('Café €');
});

it("takes a database client's NULL for no value", async () => {
  const { rows } = await readCsv([
    HEADER,
    'cus_A,5,usd,NULL',
    'cus_B,5,usd,\\N',
    'cus_C,5,usd,Null',
  ]);
  expect(rows.map((row) => row.description)).toEqual([null, null, 'Null']);
});

it('reads another encoding only when told to', async () => {
  const file = fileOf(Buffer.from(CLEAN.replace('€', '\x80'), 'latin1'));
  await expect(read(file)).rejects.toMatchObject(refusal('--encoding'));
  expect((await read(file, { encoding: 'windows-1252' })).rows[0].description).toBe('Café €');
});

it('keeps text and line numbers right across the chunks of standard input', async () => {
  const rows = Array.from({ length: 20_000 }, (_, i) => `cus_${i},1.50,eur,"€€€ ""a""\r\nb"`);
  const bytes = Buffer.from([HEADER, ...rows].join('\r\n'));
  const pieces = Array.from({ length: Math.ceil(bytes.length / 997) }, (_, i) =>
    bytes.subarray(i * 997, (i + 1) * 997),
  );
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from(pieces) as never);
  onTestFinished(() => stdin.mockRestore());
  const result = await read({ kind: 'stdin' });
  expect(result.rows.map((row) => row.line)).toEqual(rows.map((_, i) => 2 + 2 * i));
  expect(new Set(result.rows.map((row) => row.description))).toEqual(new Set(['€€€ "a"\nb']));
});

describe('bad rows', () => {
  it('are all reported with every cause, while the others are read', async () => {
    const { bills, causes } = await readCsv([HEADER, ',x,usd,', 'cus_B,1,usd,', 'cus_C,1,euro,']);
    expect(bills).toEqual(['cus_B 100 usd']);
    expect(causes).toEqual([
      '2: the amount "x" is not a number; the customer is missing',
      '4: "euro" is not a currency code such as USD or EUR',
    ]);
  });

  it('are all counted, and the first thousand kept', async () => {
    const { problems, problemCount } = await readCsv([
      HEADER,
      ...Array(1_500).fill('cus_A,x,usd,'),
    ]);
    expect([problems.length, problemCount]).toEqual([1_000, 1_500]);
  });

  it.each([
    ['an unquoted thousands comma', 'cus_A,usd,1,250.00,', 'put quotes'],
    ['a row cut short', 'cus_A,usd,12', 'cut short'],
    ['another separator', 'Kiln;usd;12;Tea', 'cut short'],
    ['a stray quote', 'cus_A,usd,12,"5" disk"', 'quote'],
  ])('include %s', async (_, row, cause) => {
    const { rows, problems } = await readCsv(['customer,currency,amount,description', row]);
    expect([rows, problems]).toEqual([[], [problemAt(2, cause)]]);
  });

  it('include a bill that was sorted above the header', async () => {
    const { problems } = await readCsv(['cus_A,5,usd,', HEADER, 'cus_B,5,usd,']);
    expect(problems).toEqual([problemAt(1, 'above the header')]);
  });
});

it.each([
  ['nothing', '', 'empty'],
  ['no header', 'cus_A,5,usd', '--customer-column'],
  ['no amount', 'customer;price\ncus_A;5', 'no amount column among "customer", "price"'],
  ['two amounts', 'customer,amount,total\ncus_A,5,6', '--amount-column'],
  ['an open quote', `${HEADER}\ncus_A,5,usd,"Tea\ncus_B,5,usd,Tea`, 'Line 2 opens a quote'],
  ['an endless line', `${HEADER}\n${'x'.repeat(1_500_000)}`, 'over 1,000,000 characters'],
  ['too many columns', HEADER + ',x'.repeat(1_000), 'over 1,000 columns'],
  [
    "psql's table",
    ' customer | amount\n----------+-------\n cus_A    |      5\n(1 row)',
    'psql --csv',
  ],
  ["mysql's table", '+---+---+\n| customer | amount |\n+---+---+\n| cus_A | 5 |', 'mysql --batch'],
  ["sqlite3's box", '┌───┬───┐\n│ customer │ amount │\n├───┼───┤', 'database client'],
  ['JSON', '[{"customer": "cus_A"}]', '--format json'],
])('refuses a file that holds %s', async (_, content, cause) => {
  await expect(read(fileOf(content))).rejects.toMatchObject(refusal(cause));
});

it('refuses a file that is too large, has too many rows or is not there', async () => {
  const file = fileOf(CLEAN);
  truncateSync(file.path, 2_000_000_001);
  await expect(read(file)).rejects.toMatchObject(refusal('over 2,000 MB'));
  const long = fileOf(HEADER + '\n'.repeat(5_000_002));
  await expect(read(long)).rejects.toMatchObject(refusal('over 5,000,000 rows'));
  const absent = { ...file, path: `${file.path}.absent` };
  await expect(read(absent)).rejects.toMatchObject(refusal('no such file'));
});
