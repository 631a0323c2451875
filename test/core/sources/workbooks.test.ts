import { strToU8, zipSync } from 'fflate';
import { expect, it } from 'vitest';
import { fileOf, problemAt, read, refusal } from './sources.js';

const text = (value: string) => ` t="inlineStr"><is><t>${value}</t></is>`;
const number = (value: string) => `><v>${value}</v>`;
const HEADER = ['customer', 'amount', 'currency'].map(text);
const bill = (amount: string, currency = text('usd')) => [text('cus_A'), amount, currency];

function sheetXml(rows: string[][]) {
  return rows
    .map((cells, row) => {
      const xml = cells.map((cell, column) => `<c r="${'ABC'[column]}${row + 1}"${cell}</c>`);
      return `<row r="${row + 1}">${xml.join('')}</row>`;
    })
    .join('');
}

function workbook(sheets: Record<string, string[][] | string>) {
  const names = Object.keys(sheets);
  const each = (xml: (name: string, id: number) => string) =>
    names.map((name, index) => xml(name, index + 1)).join('');
  const types = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
  const parts = {
    'xl/workbook.xml': `<workbook xmlns:r="${types}"><sheets>${each((name, id) => `<sheet name="${name}" sheetId="${id}" r:id="r${id}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships><Relationship Id="s" Type="${types}/styles" Target="styles.xml"/>${each((_, id) => `<Relationship Id="r${id}" Type="${types}/worksheet" Target="worksheets/sheet${id}.xml"/>`)}</Relationships>`,
    'xl/styles.xml':
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
  };
  for (const [index, rows] of Object.values(sheets).entries()) {
    const data = typeof rows === 'string' ? rows : sheetXml(rows);
    parts[`xl/worksheets/sheet${index + 1}.xml`] =
      `<worksheet><sheetData>${data}</sheetData></worksheet>`;
  }
  const entries = Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]);
  return fileOf(zipSync(Object.fromEntries(entries), { level: 1 }), 'xlsx');
}

it('reads stored numbers exactly, from the one sheet that holds bills', async () => {
  const { rows, causes } = await read(
    workbook({
      Notes: [[text('Checked')]],
      März: [
        [text('March')],
        [],
        HEADER,
        bill(number('19.989999999999998')),
        bill(number('7.0000000000000007E-2')),
        bill('><f>2*3</f><v>6</v>'),
        bill(text('1.250,00 €'), text('eur')),
      ],
    }),
  );
  expect(causes).toEqual([]);
  expect(rows.map((row) => [row.line, row.amountMinor])).toEqual([
    [4, 1_999],
    [5, 7],
    [6, 600],
    [7, 125_000],
  ]);
});

it('takes neither a date for an amount nor a failed formula for an empty cell', async () => {
  const file = workbook({
    Bills: [
      HEADER,
      bill(' s="1"><v>46307</v>'),
      bill(number('5'), ' t="e"><f>VLOOKUP(A3,X:Y,2)</f><v>#N/A</v>'),
      bill(number('5'), '><f>C3</f><v/>'),
    ],
  });
  const { rows, problems } = await read(file, { currency: 'usd' });
  expect(rows).toEqual([]);
  expect(problems).toEqual([
    problemAt(2, '2026-10-12'),
    problemAt(3, '#n/a'),
    problemAt(4, 'uncalculated'),
  ]);
});

it('asks which of two sheets of bills is meant', async () => {
  const file = workbook({ Feb: [HEADER, bill(number('1'))], Mar: [HEADER, bill(number('2'))] });
  await expect(read(file)).rejects.toMatchObject(refusal('--sheet'));
  await expect(read(file, { sheet: 'Apr' })).rejects.toMatchObject(refusal('"Feb", "Mar"'));
  expect((await read(file, { sheet: 'mar' })).bills).toEqual(['cus_A 200 usd']);
});

it('refuses what is too large once unpacked, or no workbook at all', async () => {
  const padded = workbook({ Bills: ' '.repeat(100_000_001) });
  await expect(read(padded)).rejects.toMatchObject(refusal('unpacks to over 100 MB'));
  const stray = workbook({ Bills: '<row r="9000"><c r="XFD9000"><v>1</v></c></row>' });
  await expect(read(stray)).rejects.toMatchObject(refusal('stray value'));
  await expect(read(fileOf('a,b', 'xlsx'))).rejects.toMatchObject(refusal('as a workbook'));
  await expect(read(fileOf('', 'xls'))).rejects.toMatchObject(refusal('.xlsx or .csv'));
});
