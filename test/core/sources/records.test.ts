import { describe, expect, it } from 'vitest';
import { openTable } from '../../../core/sources/open-table.js';
import { cellText } from '../../../core/sources/table.js';
import { readRows } from '../../../core/sources/read-rows.js';
import { fileOf, problemAt, read, refusal } from './sources.js';

const A =
  '{"_id": 1, "id": 2, "customer": "cus_A", "amount": 19.99, "currency": "usd", "lines": [{}]}';
const B =
  '{"Currency": "kwd", "customer": "cus_B", "amount": 1.250, "reference": 9007199254740993}';

describe('JSON', () => {
  it.each([
    ['json', `[${A},${B}]`, [1, 2]],
    ['json', `{"count": 2,\n"invoices": [${A},\n${B}]}\n`, [1, 2]],
    ['jsonl', `${A}\r\n\r\n${B}`, [1, 3]],
  ])('keeps the digits of numbers in %s (case %#)', async (extension, text, lines) => {
    const { bills, rows, causes } = await read(fileOf(text, extension));
    expect([bills, causes]).toEqual([['cus_A 1999 usd', 'cus_B 1250 kwd'], []]);
    expect(rows.map((row) => row.line)).toEqual(lines);
    expect(rows[1].reference).toBe('9007199254740993');
  });

  it('flattens records, and passes on the fields before and after them', async () => {
    const record = '{"invoice": {"payer": {"id": 7}, "tags": [], "lines": [{}]}}';
    const text = `{"unit": "cents", "result": {"list": [${Array(5_000).fill(record).join()}]}, "meta": {"next": 2}}`;
    const batches = [];
    for await (const batch of openTable(fileOf(text, 'json'), {})) batches.push(batch);
    expect(batches[0].header).toEqual(['invoice.payer.id', 'invoice.tags', 'invoice.lines']);
    expect(batches[0].rows[0].cells.map(cellText)).toEqual(['7', '', '#VALUE!']);
    expect([...batches.at(-1).envelope].map(([path, cell]) => [path, cellText(cell)])).toEqual([
      ['', 'result.list'],
      ['unit', 'cents'],
      ['meta.next', '2'],
    ]);
  });

  it('reports an element that is no record', async () => {
    const { problems } = await read(fileOf(`[${A}, null, [1]]`, 'json'));
    expect(problems).toEqual([problemAt(2, 'not a record'), problemAt(3, 'not a record')]);
  });

  it.each([
    ['a list cut short', `[${A},\n${B}`, 'cut short on line 2'],
    ['a repeated key', `[${A.replace('"id"', '"amount"')}]`, 'amount appears twice'],
    ['one page of many', `{"data": [${A}], "has_more": true}`, 'one page'],
    ['two lists', `{"data": [${A}], "invoices": [${B}]}`, 'second list'],
    ['two responses', `{"n": 1, "data": [${A}]} {"n": 2, "data": [${B}]}`, 'several responses'],
    ['an endless record', `[{"customer": "${'x'.repeat(1_500_000)}"}]`, 'over 1,000,000'],
    ['no records', '[]', 'no rows'],
  ])('refuses %s', async (_, text, cause) => {
    await expect(read(fileOf(text, 'json'))).rejects.toMatchObject(refusal(cause));
  });
});

describe("an app's rows", () => {
  const bill = { customer: 'cus_A', amount: 5, currency: 'usd' };
  const many = Array(2_500).fill(bill);

  it('may hold floats, big integers and decimal objects', async () => {
    class Decimal {
      toFixed = () => '12.34';
    }
    const rows = [0.1 + 0.2, 7n, new Decimal()].map((amount) => ({ ...bill, amount }));
    const result = await read({ kind: 'rows', rows });
    expect(result.rows.map((row) => row.amountMinor)).toEqual([30, 700, 1_234]);
  });

  it('may bring a new key late, unless it changes which amount is meant', async () => {
    const { ignored } = await read({ kind: 'rows', rows: [...many, { ...bill, paid: true }] });
    expect(ignored).toEqual({ paid: 1 });
    const reading = read({ kind: 'rows', rows: [...many, { ...bill, amount_due: 1 }] });
    await expect(reading).rejects.toMatchObject(refusal('--amount-column'));
  });

  it('are pulled only as fast as they are used, and let go early', async () => {
    let pulledCount = 0;
    let isClosed = false;
    function* endless() {
      try {
        for (; ; pulledCount++) yield bill;
      } finally {
        isClosed = true;
      }
    }
    for await (const batch of readRows({ kind: 'rows', rows: endless() }, {}).batches) {
      expect(pulledCount).toBeLessThanOrEqual(batch.length);
      break;
    }
    expect(isClosed).toBe(true);
  });
});
