import { stringify } from 'csv-stringify/sync';
import type { Status } from '../domain/statuses.js';
import type { Run } from '../ledger/runs.js';
import { refundedOf, totalsOf } from '../ledger/totals.js';
import type { Transaction } from '../platform/database.js';
import { inertJson, plain } from '../platform/inert-text.js';
import { redactSecrets } from '../platform/secrets.js';
import { listBills, metadataKeysOf } from './listed-bills.js';
import { findTakeovers } from './rebilling.js';
import { recoveryOf } from './recovery.js';
import { AMOUNT_COLUMNS, COLUMNS, type ReportRow, rowsOf } from './rows.js';

/** Each gives its file in pieces, a page of bills at a time. */

export async function* csvReport(
  snapshot: Transaction,
  run: Run,
  statuses: readonly Status[],
): AsyncGenerator<string> {
  const metadataKeys = await metadataKeysOf(snapshot, run);
  yield csvLines([[...COLUMNS, ...metadataKeys.map((key) => `metadata.${key}`)]]);
  for await (const rows of pagesOfRows(snapshot, run, statuses)) {
    yield csvLines(
      rows.map(({ metadata, ...row }) => [
        ...COLUMNS.map((column) => row[column]),
        ...metadataKeys.map((key) => (Object.hasOwn(metadata, key) ? metadata[key] : null)),
      ]),
    );
  }
}

export async function* jsonReport(
  snapshot: Transaction,
  run: Run,
  statuses: readonly Status[],
): AsyncGenerator<string> {
  const { series, period } = run;
  const totals = await totalsOf(snapshot, run);
  const refunded = await refundedOf(snapshot, run);
  const recovery = await recoveryOf(snapshot, run);
  const withNoBills = inertJson({ series, period, ...totals, refunded, ...recovery, bills: [] });
  yield withNoBills.slice(0, -']}'.length);
  let separator = '\n';
  for await (const rows of pagesOfRows(snapshot, run, statuses)) {
    yield separator + rows.map((row) => inertJson(withoutSecrets(row))).join(',\n');
    separator = ',\n';
  }
  yield '\n]}\n';
}

async function* pagesOfRows(
  snapshot: Transaction,
  run: Run,
  statuses: readonly Status[],
): AsyncGenerator<ReportRow[]> {
  for await (const bills of listBills(snapshot, run, statuses)) {
    const takeovers = await findTakeovers(snapshot, bills);
    yield bills.flatMap((bill) => rowsOf(bill, run, takeovers));
  }
}

/** Before it is encoded, since an escape just ahead of a key would hide where the key starts. */
export function withoutSecrets(value: unknown): unknown {
  if (typeof value === 'string') return redactSecrets(value);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, held]) => [key, withoutSecrets(held)]),
  );
}

export function csvLines(
  records: (string | null | undefined)[][],
  columns: readonly string[] = COLUMNS,
  amountColumns: readonly string[] = AMOUNT_COLUMNS,
): string {
  const text = stringify(records, {
    escape_formulas: true,
    quoted_match: /[;\t]/,
    // A credit's minus sign starts no formula.
    cast: {
      string: (value, { index }) =>
        value.startsWith('-') && amountColumns.includes(columns[index] ?? '')
          ? { value, escape_formulas: false }
          : value,
    },
  });
  // Tabs and line breaks are data in a quoted cell. Any other control code could act on a terminal.
  return text.replace(/\r\n?/g, '\n').replace(/[^\t\n]+/g, plain);
}
