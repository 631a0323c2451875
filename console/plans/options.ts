import {
  type GuardOptions,
  OVERRIDES,
  OVERRIDE_NAMES,
  type PlanOptions,
  type ReadOptions,
} from '../../core/index.js';

export interface Option {
  label: string;
  hint?: string;
  options?: [value: string, label: string][];
}

type Override = (typeof OVERRIDE_NAMES)[number];

const AUTOMATIC: [string, string] = ['', 'Work it out'];

/** The form's fields have the names of the command's flags, which the library's messages mention. */
export const PLAN_FIELDS = {
  period: { label: 'Period', hint: 'Such as 2027-01, 2027-W03 or 2027-01-15.' },
  series: { label: 'Series', hint: 'Change it only for a separate kind of billing.' },
  'expect-total': { label: 'Expected total', hint: 'Optional. Such as 1250.00 USD + 80.00 EUR.' },
  'expect-count': { label: 'Expected customers', hint: 'Optional. How many the file names.' },
  'due-by': { label: 'Due by', hint: 'Optional. Invoices due later are left out.' },
  adjust: { label: 'Adjust paid invoices' },
} satisfies Record<string, Option>;

export const READING_FIELDS: Record<string, Option> = {
  'customer-column': { label: 'Customer column' },
  'amount-column': { label: 'Amount column' },
  'reference-column': { label: 'Invoice number column' },
  'due-date-column': { label: 'Due date column' },
  'payment-method-column': { label: 'Payment method column' },
  'mandate-column': { label: 'Mandate column' },
  match: {
    label: 'Customers are given by',
    options: [AUTOMATIC, ['id', 'Stripe id'], ['email', 'E-mail'], ['name', 'Name']],
  },
  currency: { label: 'Currency' },
  'amount-unit': {
    label: 'Unit of amounts',
    options: [AUTOMATIC, ['major', '4999 means 4,999.00'], ['minor', '4999 means 49.99']],
  },
  'amount-per': {
    label: 'Rows of one invoice',
    options: [AUTOMATIC, ['invoice', 'Each holds its total'], ['line', 'Each holds a part of it']],
  },
  'number-format': {
    label: 'Number format',
    options: [AUTOMATIC, ['decimal-point', '1,250.00'], ['decimal-comma', '1.250,00']],
  },
  'date-format': {
    label: 'Date format',
    options: [AUTOMATIC, ['day-first', '31/01/2027'], ['month-first', '01/31/2027']],
  },
  sheet: { label: 'Sheet' },
  encoding: {
    label: 'Encoding',
    options: [
      ['', 'UTF-8'],
      ['windows-1252', 'Windows, Western'],
      ['windows-1250', 'Windows, Central European'],
      ['shift_jis', 'Shift JIS'],
    ],
  },
};

export const OVERRIDE_LABELS: Record<Override, string> = {
  allowFuturePeriod: 'Allow a period this far ahead',
  allowLargeTotal: 'Allow a total far above the last period’s',
  allowEmpty: 'Allow a file with nothing to bill',
  allowReusedReferences: 'Allow invoice numbers that were used before',
  allowLookAlikes: 'Allow suspected duplicates',
  allowChangedMatches: 'Allow names that now match another customer',
  allowLargeAmounts: 'Allow amounts far above a customer’s last',
};

const LABELS = new Map<string, string>([
  ...Object.entries<Option>({ ...PLAN_FIELDS, ...READING_FIELDS }).map(
    ([name, { label }]) => [`--${name}`, label] as const,
  ),
  ...OVERRIDE_NAMES.map((name) => [OVERRIDES[name].flag, OVERRIDE_LABELS[name]] as const),
]);

export function labelOf(flag: string): string {
  return LABELS.get(flag) ?? flag;
}

/** Advice that only a command line can follow, and what to say in its place. */
const REWORDINGS: [RegExp, string][] = [
  [/give --amount-per invoice if each row.*/, 'set --amount-per'],
  [/, or give a --layout with .*/, ''],
  [/--layout, or /, ''],
  [/Give it, as in --currency usd\./, ''],
  [/name its encoding, as in .*/, 'set --encoding.'],
  [/, or give its real --format/, ''],
  [/Give --format json.*/, 'End its name with .json or .jsonl.'],
  [/Export it with psql.*/, 'Export it as CSV.'],
  [/(--date-format) day-first or month-first/, '$1'],
  [/(--[a-z-]+-column) none/, '“none” as $1'],
  [/Give --sheet one of/, 'Set --sheet to one of'],
  [/`billonce status`/, 'Runs'],
  [/give (?=--allow)/g, 'tick '],
  [/give (?=--)/g, 'set '],
  [/\b([Tt]he|[Tt]his) source\b/g, '$1 file'],
];

/** A message of the library's, naming this form's fields. Quoted text is the file's, and stays. */
export function inFormWords(message: string): string {
  return REWORDINGS.reduce((text, [from, to]) => text.replace(from, to), message)
    .replace(/"[^"]*"|--[a-z-]+/g, (found) => (LABELS.has(found) ? `“${labelOf(found)}”` : found))
    .trim();
}

function textOf(form: URLSearchParams, name: string): string | undefined {
  const text = form.get(name)?.trim();
  return text === '' ? undefined : text;
}

export function planOptionsFrom(form: URLSearchParams): PlanOptions {
  const count = textOf(form, 'expect-count');
  const guards: GuardOptions = {
    ...Object.fromEntries(OVERRIDE_NAMES.map((name) => [name, form.has(name)])),
    expectTotal: textOf(form, 'expect-total')?.split('+'),
    expectCount: count === undefined ? undefined : Number(count.replaceAll(',', '')),
  };
  return {
    period: textOf(form, 'period') ?? '',
    series: textOf(form, 'series'),
    dueBy: textOf(form, 'due-by'),
    adjust: form.has('adjust'),
    guards,
  };
}

/** Undefined if the form says nothing of it. The library checks each value. */
export function readingFrom(form: URLSearchParams): ReadOptions | undefined {
  const text = (name: string): string | undefined => textOf(form, name);
  if (!Object.keys(READING_FIELDS).some(text)) return undefined;
  const [by, per] = [text('match'), text('amount-per')];
  return {
    columns: {
      customer: text('customer-column'),
      amount: text('amount-column'),
      reference: text('reference-column'),
      dueDate: text('due-date-column'),
      paymentMethod: text('payment-method-column'),
      mandate: text('mandate-column'),
    },
    match: by && { by },
    currency: text('currency'),
    amountUnit: text('amount-unit'),
    numberFormat: text('number-format'),
    dateFormat: text('date-format'),
    sheet: text('sheet'),
    encoding: text('encoding'),
    layout: per && { amountPer: per },
  } as ReadOptions;
}
