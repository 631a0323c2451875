import { extname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { checkOptions, checkRequired } from '../../call.js';
import {
  EXPORT_FORMATS,
  EXPORT_TABLES,
  type ExportFormat,
  type ExportTable,
  JOURNAL_FORMATS,
  type JournalFormat,
} from '../../domain/journals.js';
import { currencyProblem } from '../../domain/money.js';
import type { Transaction } from '../../platform/database.js';
import { Refusal } from '../../platform/errors.js';
import { stripeAccountOf } from '../../reports/run-summaries.js';
import { type ReportReader, writeWholeFile } from '../../reports/write-report.js';
import type { DateRange } from '../date-range.js';
import { jsonBooks } from '../json.js';
import { dailyLines } from '../lines.js';
import type { Books } from '../types.js';
import { BOOKS_OPTIONS, type BooksOptions, withBooks } from '../use-cases.js';
import { readAccounts } from './accounts.js';
import { hledgerJournal } from './hledger.js';
import { journalImport } from './journal-imports.js';
import { type Aging, agingOf } from './receivables.js';
import { csvTable } from './tables.js';

export interface ExportBooksOptions extends BooksOptions {
  /** By default, that of the file's extension, or else CSV. */
  format?: ExportFormat;
  /** What a CSV file lists. By default, `transactions`. */
  table?: ExportTable;
  /** The one settlement currency that a journal covers. Xero and QuickBooks need it if there are several. */
  currency?: string;
}

/** What the page for finance shows. */
export interface BooksOverview {
  books: Books;
  aging: Aging;
}

interface Choice extends Pick<ExportBooksOptions, 'table' | 'currency'> {
  format: ExportFormat;
}

const FORMATS_BY_ENDING = new Map<string, ExportFormat>([
  ['', 'csv'],
  ['.csv', 'csv'],
  ['.json', 'json'],
  ['.htm', 'html'],
  ['.html', 'html'],
  ['.journal', 'hledger'],
  ['.hledger', 'hledger'],
]);

export function exportBooks(
  to: string | ReportReader,
  options: ExportBooksOptions = {},
): Promise<Books> {
  checkRequired({ to }, { to: z.union([z.string(), z.function()]) });
  checkOptions(options, {
    ...BOOKS_OPTIONS,
    format: z.enum(EXPORT_FORMATS),
    table: z.enum(EXPORT_TABLES),
    currency: z.string(),
  });
  const { format = formatOf(typeof to === 'string' ? to : ''), table, currency, ...rest } = options;
  const choice = checked({ format, table, currency: currency?.toLowerCase() });
  return withBooks(rest, async (snapshot, books, range) => {
    const text = textOf(choice, snapshot, books, range);
    await (typeof to === 'string' ? writeWholeFile(to, (out) => pipeline(text, out)) : to(text));
    return books;
  });
}

async function* textOf(
  { format, table = 'transactions', currency }: Choice,
  snapshot: Transaction,
  books: Books,
  range: DateRange,
): AsyncGenerator<string> {
  // JSON and the page say so if the copy is unfinished. The other files would pass for whole.
  const { isComplete, coversDates } = books.copy;
  const isUnfinished = !isComplete || (!coversDates && (await hasEnded(snapshot, range)));
  if (isUnfinished && format !== 'json' && format !== 'html' && table !== 'receivables') {
    throw new Refusal("The ledger's copy of Stripe is unfinished. Refresh it, and export again.");
  }
  if (format === 'json') yield* jsonBooks(snapshot, books, range);
  else if (format === 'csv') yield* csvTable(table, snapshot, range);
  else if (format === 'html') {
    const { renderBooks } = await import('./page/page.js');
    const aging = await agingOf(snapshot, range);
    yield renderBooks({ books, aging }, await stripeAccountOf(snapshot));
  } else yield await journalOf(format, currency, snapshot, books, range);
}

async function hasEnded(snapshot: Transaction, { until }: DateRange): Promise<boolean> {
  return (await snapshot.query('SELECT WHERE $1 <= now()', [until])).rowCount === 1;
}

async function journalOf(
  format: JournalFormat,
  currency: string | undefined,
  snapshot: Transaction,
  books: Books,
  range: DateRange,
): Promise<string> {
  const settled = Object.keys(books.totals);
  if (currency !== undefined && settled.length > 0 && !settled.includes(currency)) {
    refuse(`Nothing was settled in ${currency}. These dates have ${settled.join(', ')}.`);
  }
  const currencies = currency === undefined ? settled : [currency];
  const every = await dailyLines(snapshot, range);
  const lines = every.filter((line) => currencies.includes(line.currency));
  const accounts = await readAccounts(snapshot, format);
  return format === 'hledger'
    ? hledgerJournal(books, lines, currencies, accounts)
    : journalImport(format, lines, accounts);
}

function formatOf(path: string): ExportFormat {
  const ending = extname(path).toLowerCase();
  return (
    FORMATS_BY_ENDING.get(ending) ??
    refuse(`There is no ${ending} export. Give a --format: ${EXPORT_FORMATS.join(', ')}.`)
  );
}

function checked(choice: Choice): Choice {
  const { format, table, currency } = choice;
  if (table !== undefined && format !== 'csv') refuse('Use --table with --format csv.');
  if (currency === undefined) return choice;
  if (!JOURNAL_FORMATS.some((journal) => journal === format)) {
    refuse(`Use --currency with a journal: ${JOURNAL_FORMATS.join(', ')}.`);
  }
  const problem = currencyProblem(currency);
  return problem ? refuse(problem) : choice;
}

function refuse(message: string): never {
  throw new Refusal(message, [], 'invalid_options');
}
