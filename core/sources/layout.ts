import { Refusal } from '../platform/errors.js';
import { type AmountMeaning, amountMeaning } from './amount-meaning.js';
import {
  type AmountName,
  amountColumnsIn,
  columnsCalled,
  columnsIn,
  firstFound,
  metadataKey,
  readAmountName,
} from './column-names.js';
import { type CustomerColumn, chooseCustomerColumn } from './customer-column.js';
import type { Description } from './description.js';
import { metadataColumns } from './details.js';
import { missingColumn } from './header.js';
import { type Described, describeSource, isIgnored } from './known-layouts.js';
import { checkColumnCount } from './limits.js';
import type { Questions } from './questions.js';
import { type Rule, chooseRules } from './standing.js';
import { type TableBatch, keywords, quoted, textAt } from './table.js';
import type { ColumnRole, FactRole, ReadOptions } from './types.js';
import { AMOUNT_NAMES, LINE_ITEM_NAMES, OTHER_NAMES } from './vocabulary.js';

type OptionalRole = Exclude<ColumnRole, 'customer' | 'amount' | 'status'>;

const UNIT_NAMES: Record<AmountMeaning['unit'], string> = {
  major: 'major units',
  minor: 'minor units',
  'iso-minor': 'minor units',
  hundredths: 'hundredths',
};

/** A description applied to one table: what each column is for, by its index. */
export interface Layout extends Described {
  header: readonly string[];
  /** Another system's export that no known layout describes, so its names say little. */
  isForeign: boolean;
  customer: CustomerColumn;
  amount: AmountMeaning;
  optional: Record<OptionalRole, number | undefined>;
  /** What the tax column's name says of its unit and currency. */
  taxName: AmountName;
  rules: Rule[];
  metadata: [key: string, column: number][];
}

/** A role that the description leaves open goes by the general names. */
export function chooseLayout(
  batch: TableBatch,
  options: ReadOptions,
  questions: Questions,
  customer?: CustomerColumn,
): Layout {
  const { header, rows } = batch;
  checkColumnCount(header.length);
  const { name, description } = describeSource(header, options);
  if (description.refuse) {
    throw new Refusal(`${description.title ?? 'The source'}: ${description.refuse}`);
  }
  const heeded = header.map((text) => (isIgnored(text, description) ? '' : text));
  const named = (role: keyof typeof OTHER_NAMES): number[][] =>
    OTHER_NAMES[role].map((names) => (role === 'tax' ? amountColumnsIn : columnsIn)(heeded, names));
  const find = (role: ColumnRole, general: number[][]): number[] => {
    const given = description.columns?.[role];
    if (given === 'none') return [];
    const columns = firstFound([given ?? []].flat().map((text) => columnsCalled(header, text)));
    if (columns.length > 0) return columns;
    // A product may leave a column out of an export, but one that the user names must be there.
    const isRequired = role === 'amount' ? given : ownColumn(role, options);
    if (isRequired) throw missingColumn(role, header, given);
    return firstFound(general);
  };
  const optional = (role: OptionalRole): number | undefined =>
    questions.oneColumn(role, find(role, named(role)), batch);
  // What is owed does not depend on a fact, so rival columns are left unread and ask nothing.
  const fact = (role: FactRole, general = named(role)): number | undefined => {
    const columns = find(role, general);
    return columns.length === 1 ? columns[0] : undefined;
  };

  const amounts = Object.values(AMOUNT_NAMES).map((names) => amountColumnsIn(heeded, names));
  const amountColumn = questions.oneColumn('amount', find('amount', amounts), batch);
  if (amountColumn === undefined) throw missingColumn('amount', header);
  const amount = amountMeaning(amountColumn, batch, description, options);
  const reference = optional('reference');

  // Beside line items, a plain tax column is the line's and not the invoice's.
  const hasLines = amount.per === 'invoice' && columnsIn(header, LINE_ITEM_NAMES).length > 0;
  const taxes = amount.per === 'line' ? [] : named('tax').slice(0, hasLines ? 1 : undefined);
  const tax = fact('tax', taxes);
  // Any other bare `id` may number rows or customers, and would make two invoices look like one.
  const stripeIds = columnsIn(heeded, keywords('id')).filter((column) =>
    rows.some((row) => textAt(row, column).startsWith('in_')),
  );
  const sourceIds = [...named('sourceId'), stripeIds].map((columns) =>
    columns.filter((column) => column !== reference),
  );
  const usualStatuses = description.columns?.status === 'none' ? [] : named('status').flat();
  const statuses = [...find('status', []), ...usualStatuses];
  const unsubtracted = heeded.map((text, column) => (amount.subtract.includes(column) ? '' : text));
  const isForeign = name === undefined && (isNamedByUser(description) || isNested(batch));

  return {
    name,
    description,
    header,
    isForeign,
    customer: customer ?? chooseCustomerColumn(batch, description, options, questions),
    amount,
    optional: {
      currency: optional('currency'),
      reference,
      description: optional('description'),
      paymentMethod: optional('paymentMethod'),
      mandate: optional('mandate'),
      statementSuffix: optional('statementSuffix'),
      receiptEmail: optional('receiptEmail'),
      tax,
      issueDate: fact('issueDate'),
      dueDate: fact('dueDate'),
      sourceId: fact('sourceId', sourceIds),
    },
    taxName: readAmountName(header[tax ?? -1] ?? ''),
    rules: chooseRules(batch, unsubtracted, statuses, description, isForeign),
    metadata: metadataColumns(heeded),
  };
}

function isNamedByUser({ columns }: Description): boolean {
  return (columns?.customer ?? columns?.amount) !== undefined;
}

/** JSON with an envelope, or with objects or lists in its records. */
function isNested({ envelope, header, rows }: TableBatch): boolean {
  if (!envelope) return false;
  const hasObjects = header.some((name) => name.includes('.') && metadataKey(name) === undefined);
  return envelope.size > 0 || hasObjects || rows.some(({ cells }) => cells.includes('#VALUE!'));
}

function ownColumn(role: ColumnRole, { columns, layout }: ReadOptions): boolean {
  const described = typeof layout === 'object' ? layout.columns?.[role] : undefined;
  return (columns?.[role] ?? described) !== undefined;
}

/** The columns beside the customer and the amount that are read, each with what it is read as. */
function otherColumns({ optional, rules, metadata, amount }: Layout): Map<number, string> {
  return new Map([
    ...rules.map(({ column, kind }) => [column, kind] as const),
    ...amount.subtract.map((column) => [column, 'subtracted'] as const),
    ...metadata.map(([, column]) => [column, 'metadata'] as const),
    ...Object.entries(optional).flatMap(([role, column]) =>
      column === undefined ? [] : [[column, role] as const],
    ),
  ]);
}

export function unreadColumns(layout: Layout): number[] {
  const read = new Set([layout.customer.column, layout.amount.column]);
  const others = otherColumns(layout);
  return [...layout.header.keys()].filter((column) => !read.has(column) && !others.has(column));
}

export function describeLayout(layout: Layout): string[] {
  const { header, customer, amount, description } = layout;
  const name = (column: number): string => quoted(header[column] ?? '');
  const others = [...otherColumns(layout)].map(([column, role]) => `${name(column)} (${role})`);
  const unused = unreadColumns(layout).filter((column) => header[column] !== '');
  const { match } = customer;
  const by = match.by === 'metadata' ? `the metadata key ${quoted(match.key)}` : match.by;
  const unit = UNIT_NAMES[amount.unit];
  return [
    ...(layout.name ? [`The layout is ${layout.name}: ${quoted(description.title ?? '')}.`] : []),
    `Customers are from ${customer.isHeading ? 'the headings' : name(customer.column)}, matched by ${by}.`,
    `Amounts are from ${name(amount.column)}, in ${unit}.`,
    ...(amount.per === 'line' ? ["Each invoice's lines are added up."] : []),
    ...(others.length > 0 ? [`Also read: ${others.join(', ')}.`] : []),
    ...(unused.length > 0 ? [`Not used: ${unused.map(name).join(', ')}.`] : []),
  ];
}
