import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { NUMBER_FORMATS } from '../core/domain/decimal.js';
import {
  COLUMN_ROLES,
  type ColumnRole,
  DATE_FORMATS,
  FILE_FORMATS,
  type Description,
  type Match,
  type ReadOptions,
  Refusal,
  type Source,
  amend,
  columnOption,
  loadLayout,
} from '../core/index.js';
import type { Settings } from '../core/platform/settings.js';

export type SourceFlags = Omit<ReadOptions, 'columns' | 'amountBelongsToInvoice'> &
  Partial<Record<`${ColumnRole}Column`, string>> & { sql?: string; amountPer?: 'invoice' | 'line' };

const COLUMN_CONTENTS: Record<ColumnRole, string> = {
  customer: 'who pays',
  amount: 'what is owed',
  currency: 'the currency',
  reference: 'the invoice number',
  description: "the charge's description",
  status: 'whether the row is open, paid, draft or void',
  paymentMethod: 'a Stripe payment method id',
  mandate: 'a Stripe mandate id',
  statementSuffix: 'the text for card statements',
  receiptEmail: 'where Stripe sends a receipt',
  tax: 'the tax within the amount',
  issueDate: "the invoice's date",
  dueDate: 'the day it falls due',
  sourceId: "the source's own id for the invoice",
};

function parseMatch(text: string): Match {
  if (text === 'id' || text === 'email' || text === 'name') return { by: text };
  const key = /^metadata[:.=](.+)$/.exec(text)?.[1];
  if (key) return { by: 'metadata', key };
  throw new InvalidArgumentError('Give id, email, name or metadata:KEY.');
}

export function addSourceOptions(command: Command): Command {
  const options = [
    new Option('--sql <query>', 'read from PostgreSQL at BILLONCE_SOURCE_URL, not from a file'),
    new Option(
      '--layout <layout>',
      "what the source means: a layout file, a known layout's name, or JSON; several add up",
    ).argParser((text, earlier: Description | undefined) => amend(earlier, loadLayout(text))),
    new Option('--match <how>', 'find customers by id, email, name or metadata:KEY').argParser(
      parseMatch,
    ),
    new Option('--currency <code>', 'the currency of rows that name none'),
    new Option('--number-format <format>', '1,250.00 or 1.250,00').choices(NUMBER_FORMATS),
    new Option('--date-format <format>', '31/01/2027 or 01/31/2027').choices(DATE_FORMATS),
    new Option('--amount-unit <unit>', '49.99 or 4999').choices(['major', 'minor']),
    new Option(
      '--amount-per <what>',
      "an invoice's amount counts once, however many rows repeat it",
    ).choices(['invoice', 'line']),
    new Option('--format <format>', 'where the file name does not say').choices(FILE_FORMATS),
    new Option('--sheet <name>', 'the sheet of a workbook'),
    new Option('--encoding <name>', 'of text that is not UTF-8, such as windows-1252'),
    ...COLUMN_ROLES.map(
      (role) =>
        new Option(`${columnOption(role)} <name>`, `the column for ${COLUMN_CONTENTS[role]}`),
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup('Reading the source:'));
  return command;
}

/** A SQL source holds its connection URL, which is a secret: store the query, never the source. */
export function sourceFrom(
  file: string | undefined,
  flags: SourceFlags,
  settings: Pick<Settings, 'BILLONCE_SOURCE_URL'>,
): { source: Source; options: ReadOptions } {
  const { match, currency, numberFormat, amountUnit, amountPer, format, sheet, encoding } = flags;
  const options: ReadOptions = {
    columns: Object.fromEntries(COLUMN_ROLES.map((role) => [role, flags[`${role}Column`]])),
    amountBelongsToInvoice: amountPer && amountPer === 'invoice',
    layout: flags.layout,
    match,
    currency,
    numberFormat,
    dateFormat: flags.dateFormat,
    amountUnit,
    format,
    sheet,
    encoding,
  };
  return { source: chooseSource(file, flags.sql, settings.BILLONCE_SOURCE_URL), options };
}

function chooseSource(file?: string, query?: string, url?: string): Source {
  if (query === undefined) {
    if (file === undefined) throw new Refusal('Name a file, - for standard input, or give --sql.');
    return file === '-' ? { kind: 'stdin' } : { kind: 'file', path: resolve(file) };
  }
  if (file !== undefined) throw new Refusal('Give a file or --sql, not both.');
  if (url === undefined) {
    throw new Refusal(
      '--sql needs BILLONCE_SOURCE_URL: the postgres:// URL of the database to read.',
    );
  }
  return { kind: 'sql', url, query };
}
