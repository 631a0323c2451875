import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { HEADER, bill, number, sheetXml, workbook } from './make-workbook.js';
import { fileOf, read } from './sources.js';

const SEED = 20_270_101;

const CSV =
  'March\ncustomer,amount,currency,reference,due date,status\ncus_A,"1,250.00",usd,A-1,2027-01-31,open\nTotal,1250.00,,,,\n';
const JSON_TEXT =
  '{"data": [{"customer": "cus_A", "amount": 5.5, "currency": "usd", "metadata": {"a": "b"}}]}';
const SHEET = sheetXml([HEADER, bill(number('5')), bill('><f>B2</f><v>5</v>')]);
const TOKENS = [
  ...' \n\r\t"\',;|:.-+09eA{}[]<>/\\&=(@€\0\u200b\u0301',
  ...[
    '""',
    ' "',
    '1,',
    '{"a":',
    '"data":[',
    '9e9',
    'Total ',
    '- ',
    '<c ',
    ' r="A1"',
    '<row>',
    '<row/>',
    '</c>',
    '<f>',
    '<!--',
  ],
];

/** Long runs of one token are what make a pattern or a parser slower than linear. */
function damaged(text: string, numRuns: number): string[] {
  const edit = fc.record({
    at: fc.noBias(fc.nat(text.length)),
    cut: fc.nat(3),
    token: fc.constantFrom(...TOKENS),
    times: fc.constantFrom(0, 1, 1, 2, 9, 100_000),
  });
  return fc
    .sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed: SEED, numRuns })
    .map((edits) =>
      edits.reduce(
        (result, { at, cut, token, times }) =>
          result.slice(0, at) + token.repeat(times) + result.slice(at + cut),
        text,
      ),
    );
}

it.each([
  ['delimited text', () => damaged(CSV, 300).map((text) => fileOf(text))],
  ['JSON', () => damaged(JSON_TEXT, 200).map((text) => fileOf(text, 'json'))],
  ['workbooks', () => damaged(SHEET, 200).map((xml) => workbook({ Bills: xml }))],
])('reads or refuses damaged %s, within a cap on time and memory', async (_, makeFiles) => {
  const paths = makeFiles().map(({ path }) => path);
  // In a process of its own, since nothing else interrupts a loop or caps the heap.
  const reader = fileURLToPath(new URL('read-each.ts', import.meta.url));
  const { stdout } = await execa(
    process.execPath,
    ['--max-old-space-size=400', '--import', 'tsx', reader, ...paths],
    { timeout: 120_000, killSignal: 'SIGKILL' },
  );
  expect(new Set(stdout.split('\n'))).toEqual(new Set(['read', 'refused']));
});

it('gives back any quoted text, on its line, wherever the chunks end', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a,;"\n€'), maxLength: 40 });
  const texts = fc.sample(text, { seed: SEED, numRuns: 30_000 }).map((one) => `<${one}>`);
  const lines = texts.map((one) => `cus_A,1,usd,"${one.replaceAll('"', '""')}"`);
  const csv = ['customer,amount,currency,description', ...lines].join('\n');
  const { rows } = await read(fileOf(csv.replaceAll('\n', '\r\n')));
  expect(rows.map((row) => row.description)).toEqual(texts);
  expect(rows.at(-1).line).toBe(csv.split('\n').length - texts.at(-1).split('\n').length + 1);
});
