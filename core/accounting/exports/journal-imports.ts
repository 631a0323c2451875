import {
  ACCOUNT_ROLES,
  type AccountRole,
  type Accounts,
  PROGRAM_NAMES,
} from '../../domain/journals.js';
import { majorUnits } from '../../domain/money.js';
import { formatCount } from '../../platform/counts.js';
import { Refusal } from '../../platform/errors.js';
import { csvLines } from '../../reports/exports.js';
import type { DailyLine } from '../lines.js';
import { type Entry, entriesOf } from './entries.js';

/** The CSV files that Xero and QuickBooks Online import as journals. */

interface Layout {
  columns: string[];
  /** With the heading. */
  maxRows: number;
  rowOf: (entry: Entry, role: AccountRole, amountMinor: number, accounts: Accounts) => Row;
}
type Row = (string | undefined)[];

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const LAYOUTS: Record<'xero' | 'quickbooks', Layout> = {
  xero: {
    columns: [
      ...['*Narration', '*Date', 'Description', '*AccountCode', '*TaxRate', '*Amount'],
      ...['TrackingName1', 'TrackingOption1', 'TrackingName2', 'TrackingOption2'],
    ],
    maxRows: 300,
    rowOf: ({ span, date, currency }, role, amountMinor, accounts) => [
      `Stripe ${currency.toUpperCase()} ${span}`,
      // With the month in words, no region can swap it with the day.
      `${date.slice(8)} ${MONTHS[Number(date.slice(5, 7)) - 1] ?? ''} ${date.slice(0, 4)}`,
      ACCOUNT_ROLES[role],
      accounts[role],
      accounts.taxRate,
      majorUnits({ amountMinor, currency }),
    ],
  },
  quickbooks: {
    columns: [
      ...['Journal No.', 'Journal Date', 'Account Name', 'Description', 'Debits', 'Credits'],
      'Name',
    ],
    maxRows: 1000,
    rowOf: ({ span, date, currency }, role, amountMinor, accounts) => [
      // A journal's number has room for 21 characters.
      `STRIPE-${currency.toUpperCase()}-${span}`,
      date,
      accounts[role],
      ACCOUNT_ROLES[role],
      amountMinor > 0 ? majorUnits({ amountMinor, currency }) : '',
      amountMinor < 0 ? majorUnits({ amountMinor: -amountMinor, currency }) : '',
    ],
  },
};

/** An entry for each day, or if the file would then be too long, for each month. */
export function journalImport(
  format: keyof typeof LAYOUTS,
  lines: DailyLine[],
  accounts: Accounts,
): string {
  const { columns, maxRows, rowOf } = LAYOUTS[format];
  const program = PROGRAM_NAMES[format];
  const currencies = [...new Set(lines.map(({ currency }) => currency))].sort();
  if (currencies.length > 1) {
    const message = `A file for ${program} holds one currency, and these dates have ${currencies.join(', ')}. Choose one with --currency.`;
    throw new Refusal(message, [], 'invalid_options');
  }
  for (const each of ['day', 'month'] as const) {
    const rows = entriesOf(lines, each).flatMap((entry) =>
      entry.postings.map(([role, amountMinor]) => rowOf(entry, role, amountMinor, accounts)),
    );
    if (rows.length >= maxRows) continue;
    const padded = rows.map((row) => columns.map((_, index) => row[index]));
    return csvLines([columns, ...padded], columns, ['*Amount']);
  }
  const message = `${program} imports up to ${formatCount(maxRows)} rows, which is too few for these dates. Export a year at a time.`;
  throw new Refusal(message, [], 'invalid_options');
}
