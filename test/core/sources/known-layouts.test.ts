import { readFileSync, readdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { knownLayouts, layoutsFitting } from '../../../core/sources/known-layouts.js';
import { openTable } from '../../../core/sources/open-table.js';
import type { ReadOptions, Source, SourceRow } from '../../../core/sources/types.js';
import { read, readCsv, refusal } from './sources.js';

/** A sample's right result, from the `.expected.json` beside it. */
interface Expected {
  options?: ReadOptions;
  /** Part of the message that refuses the whole source. */
  refused?: string;
  match?: string;
  rows?: string[];
  /** Counts of the rows that are left out without being settled. */
  ignored?: Record<string, number>;
  /** Part of each bad row's cause. */
  problems?: string[];
}

const SAMPLES = fileURLToPath(new URL('samples', import.meta.url));
const SETTLEMENTS = ['paid', 'voided', 'written off', 'refunded'];

function samplesOf(layout: string) {
  const folder = join(SAMPLES, layout);
  return readdirSync(folder)
    .filter((file) => !file.endsWith('.expected.json'))
    .map((file) => {
      const result = readFileSync(join(folder, `${parse(file).name}.expected.json`), 'utf8');
      const source: Source = { kind: 'file', path: join(folder, file) };
      return { file, source, expected: JSON.parse(result) as Expected };
    });
}

function inShort({ reference, settled, customer, amountMinor, currency }: SourceRow): string {
  const debt = settled ?? `${customer} ${amountMinor} ${currency}`;
  return reference === null ? debt : `${reference}: ${debt}`;
}

async function headerOf(source: Source, options: ReadOptions) {
  for await (const { header } of openTable(source, options)) return header;
  return [];
}

it('has samples of every known layout, and of no other', () => {
  expect(readdirSync(SAMPLES).sort()).toEqual([...knownLayouts().keys()].sort());
});

describe.each(readdirSync(SAMPLES))('%s', (layout) => {
  describe.each(samplesOf(layout))('$file', ({ source, expected }) => {
    const { options = {}, refused, problems = [], ignored = {} } = expected;

    it('fits its own layout alone', async () => {
      expect(layoutsFitting(await headerOf(source, options))).toEqual([layout]);
    });

    it('gives its right result', async () => {
      if (refused) return expect(read(source, options)).rejects.toMatchObject(refusal(refused));
      const result = await read(source, options);
      expect(result.layout).toBe(layout);
      expect(result.causes).toEqual(problems.map((text) => expect.stringContaining(text)));
      // The planner counts an invoice's amount once, however many of its lines repeat it.
      const rows = result.rows.map(inShort);
      expect(result.amountBelongsToInvoice ? [...new Set(rows)] : rows).toEqual(expected.rows);
      const leftOut = Object.entries(result.ignored).filter(([why]) => !SETTLEMENTS.includes(why));
      expect(Object.fromEntries(leftOut)).toEqual(ignored);
      if (expected.match) expect(Object.values(result.match).join(':')).toBe(expected.match);
    });
  });
});

it("does not take a warehouse's cents for the dollars of Stripe's Dashboard", async () => {
  const lines = [
    'id,amount_due,currency,customer,number,amount_paid,status',
    'in_k1,3600,usd,cus_Kiln,KL-1,0,open',
  ];
  await expect(readCsv(lines)).rejects.toMatchObject(refusal('--amount-unit minor'));
});
