import { Refusal } from '../platform/errors.js';
import {
  type AmountName,
  DOCUMENT_TYPE_NAMES,
  LINE_ITEM_NAMES,
  OTHER_NAMES,
  PAID_NAMES,
  REBILLABLE_NAMES,
  WHOLE_AMOUNT_NAMES,
  columnOption,
  metadataKey,
  readAmountName,
} from './column-names.js';
import { type CustomerColumn, chooseCustomerColumn } from './customer-column.js';
import { columnsCalled, columnsIn, missingColumn } from './header.js';
import { checkColumnCount } from './limits.js';
import { type TableBatch, UNPRINTABLE, keywords, quoted, textAt } from './table.js';
import type { ColumnRole, FactRole, ReadOptions } from './types.js';

/** Stripe allows 50, and billonce keeps ten for itself. */
const MAX_METADATA_KEYS = 40;
const MAX_METADATA_KEY_LENGTH = 40;

type OptionalRole = Exclude<ColumnRole, 'customer' | 'amount' | 'status'>;

/** What each column of a table is for, by its index. */
export interface Layout {
  header: readonly string[];
  customer: CustomerColumn;
  amount: AmountName & { column: number; unit: 'major' | 'minor' };
  optional: Record<OptionalRole, number | undefined>;
  /** What the tax column's name says of its unit and currency. */
  taxName: AmountName;
  /** An invoice can have a status and a payment status. Each has a veto. */
  statuses: number[];
  paid: number[];
  /** Set for billonce's own reports. */
  report: { rebillable: number; wholeAmount: number | undefined } | undefined;
  documentTypes: number[];
  metadata: [key: string, column: number][];
}

export function chooseLayout(
  batch: TableBatch,
  options: ReadOptions,
  customer?: CustomerColumn,
): Layout {
  const { header } = batch;
  checkColumnCount(header.length);
  const find = (role: ColumnRole, ranks: number[][]): number[] => {
    const given = options.columns?.[role];
    if (given === 'none') return [];
    if (given === undefined) return ranks.find((columns) => columns.length > 0) ?? [];
    const columns = columnsCalled(header, given);
    if (columns.length === 0) throw missingColumn(role, header, options);
    return columns;
  };
  const findNamed = (role: keyof typeof OTHER_NAMES): number[] =>
    find(
      role,
      OTHER_NAMES[role].map((names) => columnsIn(header, names)),
    );
  const only = (role: ColumnRole, columns: number[]): number | undefined => {
    if (columns.length < 2) return columns[0];
    const names = columns.map((column) => quoted(header[column] ?? '')).join(' and ');
    throw new Refusal(
      `The columns ${names} could each be the ${role}. Keep one, or name it with ${columnOption(role)}.`,
    );
  };
  const optional = (role: OptionalRole): number | undefined => only(role, findNamed(role));
  // What is owed does not depend on a fact, so rival columns are left unread and refuse nothing.
  const fact = (role: FactRole, columns = findNamed(role)): number | undefined =>
    columns.length === 1 || options.columns?.[role] ? only(role, columns) : undefined;

  const amountRanks = (['isDue', 'isKnown'] as const).map((trait) =>
    header.flatMap((name, column) => (readAmountName(name)[trait] ? [column] : [])),
  );
  const amount = only('amount', find('amount', amountRanks));
  if (amount === undefined) throw missingColumn('amount', header, options);
  const amountName = readAmountName(header[amount] ?? '');
  const metadata = header.flatMap((name, column): Layout['metadata'] => {
    const key = metadataKey(name);
    return key === undefined ? [] : [[key, column]];
  });
  const usualStatuses =
    options.columns?.status === 'none'
      ? []
      : OTHER_NAMES.status.flatMap((names) => columnsIn(header, names));
  checkMetadataKeys(metadata.map(([key]) => key));
  const [rebillable] = columnsIn(header, REBILLABLE_NAMES);
  const [wholeAmount] = columnsIn(header, WHOLE_AMOUNT_NAMES);
  const reference = optional('reference');
  const repeatsInvoices =
    (options.amountBelongsToInvoice ?? amountName.belongsToInvoice) &&
    columnsIn(header, LINE_ITEM_NAMES).length > 0;
  const taxRanks = OTHER_NAMES.tax
    .slice(0, repeatsInvoices ? 1 : undefined)
    .map((names) => columnsIn(header, names));
  const tax = fact('tax', find('tax', taxRanks));
  const sourceIdRanks = [
    ...OTHER_NAMES.sourceId.map((names) => columnsIn(header, names)),
    stripeInvoiceIdColumns(batch),
  ].map((columns) => columns.filter((column) => column !== reference));

  return {
    header,
    customer: customer ?? chooseCustomerColumn(batch, options),
    amount: { ...amountName, column: amount, unit: amountUnit(amountName, header, options) },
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
      sourceId: fact('sourceId', find('sourceId', sourceIdRanks)),
    },
    taxName: readAmountName(header[tax ?? -1] ?? ''),
    statuses: [...new Set([...findNamed('status'), ...usualStatuses])],
    paid: columnsIn(header, PAID_NAMES),
    report: rebillable === undefined ? undefined : { rebillable, wholeAmount },
    documentTypes: columnsIn(header, DOCUMENT_TYPE_NAMES),
    metadata,
  };
}

/** Any other bare `id` may number rows or customers, and would make two invoices look like one. */
function stripeInvoiceIdColumns({ header, rows }: TableBatch): number[] {
  return columnsIn(header, keywords('id')).filter((column) =>
    rows.some((row) => textAt(row, column).startsWith('in_')),
  );
}

const STRIPE_OBJECT_NAMES = keywords('object, livemode');

function amountUnit(
  { minorUnit }: AmountName,
  header: readonly string[],
  options: ReadOptions,
): 'major' | 'minor' {
  if (options.amountUnit) return options.amountUnit;
  if (minorUnit) return 'minor';
  if (columnsIn(header, STRIPE_OBJECT_NAMES).length === 0) return 'major';
  throw new Refusal(
    'These rows look like Stripe API objects, where 4999 means 49.99. ' +
      'Give --amount-unit minor if so, or --amount-unit major.',
  );
}

export function describeLayout(layout: Layout): string[] {
  const { header, customer, amount } = layout;
  const name = (column: number): string => quoted(header[column] ?? '');
  const roles: [string, number | undefined][] = [
    ...Object.entries(layout.optional),
    ...layout.statuses.map((column): [string, number] => ['status', column]),
    ...layout.metadata.map(([, column]): [string, number] => ['metadata', column]),
  ];
  const others = roles.flatMap(([role, column]) =>
    column === undefined ? [] : [`${name(column)} (${role})`],
  );
  const used = new Set([customer.column, amount.column, ...roles.map(([, column]) => column)]);
  const unused = header.filter((text, column) => text !== '' && !used.has(column));
  const { match } = customer;
  const by = match.by === 'metadata' ? `the metadata key ${quoted(match.key)}` : match.by;
  return [
    `Customers are from ${customer.isHeading ? 'the headings' : name(customer.column)}, matched by ${by}.`,
    `Amounts are from ${name(amount.column)}, in ${amount.unit} units.`,
    ...(others.length > 0 ? [`Also read: ${others.join(', ')}.`] : []),
    ...(unused.length > 0 ? [`Not used: ${unused.map(quoted).join(', ')}.`] : []),
  ];
}

function checkMetadataKeys(keys: string[]): void {
  if (keys.length > MAX_METADATA_KEYS) {
    throw new Refusal(
      `There are ${keys.length} metadata columns. Keep ${MAX_METADATA_KEYS} at most.`,
    );
  }
  const problems = keys.flatMap((key, index) => {
    const complaint =
      ((key === '' || key.length > MAX_METADATA_KEY_LENGTH) &&
        `must be 1 to ${MAX_METADATA_KEY_LENGTH} characters long`) ||
      ((/[[\]]/.test(key) || UNPRINTABLE.test(key)) &&
        'holds a square bracket or a control code') ||
      (/^(billonce_|__proto__$)/i.test(key) && 'is reserved') ||
      (keys.indexOf(key) < index && 'appears twice');
    return complaint ? [`${quoted(key)} ${complaint}`] : [];
  });
  if (problems.length > 0) throw new Refusal('Rename these metadata keys:', problems);
}
