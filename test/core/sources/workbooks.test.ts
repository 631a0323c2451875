import { expect, it } from 'vitest';
import { HEADER, bill, number, sheetXml, text, workbook } from './make-workbook.js';
import { fileOf, problemAt, read, refusal } from './sources.js';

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

it('is not harmed by a chart sheet, or by a time of day in another column', async () => {
  const rows = [
    [...HEADER, text('checked')],
    [...bill(number('5')), ' t="d"><v>08:15:00</v>'],
  ];
  expect((await read(workbook({ Trend: null, Bills: rows }))).bills).toEqual(['cus_A 500 usd']);
});

it.each([
  ['a row number in another notation', '<row r="9e9"></row>'],
  ['a column beyond any sheet', '<row r="2"><c r="zzzzzzz2"><v>1</v></c></row>'],
  ['a tag that never ends', `<row r="2"><c ${'r="A2" '.repeat(200_000)}`],
  ['a type with no quotes', '<row r="2"><c r="A2" t=s><v>1</v></c></row>'],
])('refuses a sheet with %s', async (_, xml) => {
  const file = workbook({ Bills: sheetXml([HEADER]) + xml });
  await expect(read(file)).rejects.toMatchObject(refusal('as a workbook'));
});
