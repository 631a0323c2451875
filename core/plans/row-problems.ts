import { plural } from '../platform/counts.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { quoted } from '../sources/table.js';
import type { ReadSummary } from '../sources/types.js';
import type { Draft } from './drafts.js';
import { type GuardOptions, OVERRIDES } from './guards.js';
import { type Repeat, findRepeats } from './repeats.js';

const MAX_PROBLEMS_SHOWN = 1_000;
/** Comparing two bills' invoices takes time that grows with the square of their number. */
const MAX_ROWS_PER_CUSTOMER = 10_000;

const CAUSES: Record<Repeat['kind'], (subject: string) => string> = {
  no_reference: (customer) =>
    `the customer ${customer} is repeated; remove the copy, or give each row its own invoice reference (see --reference-column)`,
  payment_methods: (customer) =>
    `the rows of ${customer} make one charge, but name different payment methods; keep one`,
  mandates: (customer) =>
    `the rows of ${customer} make one charge, but name different mandates; keep one`,
  receipt_emails: (customer) =>
    `the rows of ${customer} make one charge, but name different receipt e-mails; keep one`,
  too_many_rows: (customer) =>
    `${customer} has over ${plural(MAX_ROWS_PER_CUSTOMER, 'row')}; sum them first`,
  several_customers: (reference) =>
    `the invoice ${reference} is billed to different customers; if each customer's invoices ` +
    `are numbered separately, give ${OVERRIDES.allowReusedReferences.flag}`,
  several_amounts: (reference) => `the invoice ${reference} is repeated with different amounts`,
  same_invoice: (reference) =>
    `the invoice ${reference} is repeated; keep one row with its total, or give ` +
    `--amount-per invoice if each row holds that total, or --layout '{"amountPer":"line"}' if ` +
    'each holds a part of it and they stand together',
};

/** Refuses the source if the reader found bad rows or any rows repeat, naming all of them at once. */
export async function refuseBadRows(
  database: Queryable,
  draft: Draft,
  read: ReadSummary,
  guards: GuardOptions,
): Promise<void> {
  const rules = {
    amountBelongsToInvoice: read.amountBelongsToInvoice,
    customersMayShareReferences: guards.allowReusedReferences === true,
    maxRowsPerCustomer: MAX_ROWS_PER_CUSTOMER,
  };
  const { repeats, count } = await findRepeats(database, draft, rules, MAX_PROBLEMS_SHOWN);
  const total = read.problemCount + count;
  if (total === 0) return;

  const problems = [
    ...read.problems.map(({ line, cause }) => ({ line, text: `line ${line}: ${cause}` })),
    ...repeats.map((repeat) => ({ line: repeat.lines[0] ?? 0, text: describe(repeat) })),
  ]
    .sort((a, b) => a.line - b.line)
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ text }) => text);
  if (total > problems.length)
    problems.push(`and ${plural(total - problems.length, 'more problem')}`);
  throw new Refusal(`The source has ${plural(total, 'problem')}. Nothing was charged.`, problems);
}

function describe({ kind, subject, lines, rows }: Repeat): string {
  const places = lines.map(String);
  if (rows > lines.length) places.push(`${rows - lines.length} more`);
  return `lines ${new Intl.ListFormat('en-GB').format(places)}: ${CAUSES[kind](quoted(subject))}`;
}
