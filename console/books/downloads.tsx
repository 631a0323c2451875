import type { VNode } from 'preact';
import { JOURNAL_FORMATS, PROGRAM_NAMES } from '../../core/domain/journals.js';
import type { Books, ExportBooksOptions } from '../../core/index.js';
import { Rejection } from '../error-page.js';
import { Facts, Section } from '../parts/index.js';
import { booksPath } from './dates.js';

interface File {
  name: string;
  ending: string;
  contentType: string;
  options: ExportBooksOptions;
}

const CSV = { ending: 'csv', contentType: 'text/csv' };

const FILES: File[] = [
  { name: 'xero', ...CSV, options: { format: 'xero' } },
  { name: 'quickbooks', ...CSV, options: { format: 'quickbooks' } },
  { name: 'hledger', ending: 'journal', contentType: 'text/plain', options: { format: 'hledger' } },
  { name: 'transactions', ...CSV, options: { table: 'transactions' } },
  { name: 'cash-application', ...CSV, options: { table: 'cash-application' } },
  { name: 'receivables', ...CSV, options: { table: 'receivables' } },
  { name: 'page', ending: 'html', contentType: 'text/html', options: { format: 'html' } },
  { name: 'data', ending: 'json', contentType: 'application/json', options: { format: 'json' } },
];

export function fileFrom(name: string | undefined): File {
  const file = FILES.find((each) => each.name === name);
  if (file) return file;
  throw new Rejection(404, 'The books have no such file.');
}

export function Downloads({ books, mayName }: { books: Books; mayName: boolean }): VNode {
  const { from, to, timeZone } = books;
  const link = (label: string, name: string, only: { currency?: string } = {}): VNode => (
    <a class="button" href={booksPath(`/books/download/${name}`, { from, to, timeZone, ...only })}>
      {label}
    </a>
  );
  const currencies = [...new Set(books.lines.map(({ currency }) => currency))];
  const journals = JOURNAL_FORMATS.flatMap((format) =>
    format === 'hledger' || currencies.length < 2
      ? link(PROGRAM_NAMES[format], format)
      : currencies.map((currency) =>
          link(`${PROGRAM_NAMES[format]}, ${currency.toUpperCase()}`, format, { currency }),
        ),
  );
  const lists = [
    link('Transactions', 'transactions'),
    link('Cash application', 'cash-application'),
    link('Aged receivables', 'receivables'),
  ];
  const reports = [link('Page for finance', 'page'), link('JSON', 'data')];
  const accounts = JOURNAL_FORMATS.map((format) => (
    <a href={`/books/accounts/${format}`}>Accounts in {PROGRAM_NAMES[format]}</a>
  ));
  return (
    <Section title="Downloads">
      <Facts
        facts={[
          ['Journals', <div class="actions">{journals}</div>],
          ['CSV', <div class="actions">{lists}</div>],
          ['Report', <div class="actions">{reports}</div>],
          ['Set up', mayName && <div class="actions links">{accounts}</div>],
        ]}
      />
    </Section>
  );
}
