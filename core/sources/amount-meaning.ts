import { Refusal } from '../platform/errors.js';
import { amountColumnsIn, columnsCalled, readAmountName } from './column-names.js';
import type { Description } from './description.js';
import { type TableBatch, quoted, spaced, textAt } from './table.js';
import type { ReadOptions } from './types.js';
import { AMOUNT_NAMES, HINTS, INVOICE_AMOUNT_NAMES } from './vocabulary.js';
import { roughNumber } from './written-amount.js';

export interface AmountMeaning {
  column: number;
  unit: NonNullable<Description['unit']>;
  /** Otherwise major units are assumed. */
  isUnitStated: boolean;
  /** No amount among the first rows has decimals. */
  isWhole: boolean;
  per: NonNullable<Description['amountPer']>;
  /** What is paid has been taken off. */
  isDue: boolean;
  /** Wider than `isDue`: it may have been, as from a bare `balance`. */
  mayBeBalance: boolean;
  currencyMark: string | undefined;
  subtract: number[];
}

/** What the amounts of a column stand for: as described, or else as its name says. */
export function amountMeaning(
  column: number,
  batch: TableBatch,
  description: Description,
  options: ReadOptions,
): AmountMeaning {
  const { header, rows } = batch;
  const name = header[column] ?? '';
  const { base, currencyMark, unit: namedUnit } = readAmountName(name);
  const contradiction = (what: string, meaning: string): Refusal =>
    new Refusal(`${what} contradicts the source, where ${quoted(name)} ${meaning}. Leave it out.`);

  const isWhole = rows.every((row) => !/[.,](\d\d|[1-9])\b/.test(textAt(row, column)));
  const unit = description.unit ?? namedUnit;
  const { amountUnit } = options;
  // Decimals show that a column is not in cents, whatever it is called.
  if (unit && amountUnit && isWhole && (unit === 'major') !== (amountUnit === 'major')) {
    throw contradiction(`--amount-unit ${amountUnit}`, `is in ${unit} units`);
  }

  const isOfInvoice = INVOICE_AMOUNT_NAMES.has(base);
  const isOfLine = (): boolean =>
    /\b(item|line|lineitem)\b/.test(spaced(name)) || isQuantityTimesPrice(column, batch);
  const per = description.amountPer ?? (isOfInvoice ? 'invoice' : 'row');
  if (options.amountBelongsToInvoice && (per === 'line' || (per === 'row' && isOfLine()))) {
    throw contradiction('--amount-per invoice', "is each line's own amount");
  }
  if (per === 'line' && isOfInvoice) throw contradiction('Adding up lines', "is the invoice's");
  const isPerInvoice = options.amountBelongsToInvoice ?? per === 'invoice';

  const subtract = (description.subtract ?? []).flatMap((other) => columnsCalled(header, other));
  const saysBalance =
    [HINTS.balance, HINTS.pending].some((hint) => hint.test(spaced(name))) ||
    AMOUNT_NAMES.due.has(base);
  const hasTotalBeside = amountColumnsIn(header, AMOUNT_NAMES.other).some((at) => at !== column);
  const { amountIs } = description;
  return {
    column,
    unit: (unit === 'hundredths' && amountUnit === 'minor' ? unit : amountUnit) ?? unit ?? 'major',
    isUnitStated: (amountUnit ?? unit) !== undefined,
    isWhole,
    per: isPerInvoice ? 'invoice' : per === 'line' ? 'line' : 'row',
    isDue: amountIs
      ? amountIs === 'due'
      : AMOUNT_NAMES.due.has(base) || (saysBalance && (base !== 'balance' || hasTotalBeside)),
    mayBeBalance: subtract.length > 0 || (amountIs ? amountIs === 'due' : saysBalance),
    currencyMark,
    subtract,
  };
}

function isQuantityTimesPrice(amount: number, { header, rows }: TableBatch): boolean {
  const [quantity, price] = [/\b(quantity|qty|hours)\b/, /\b(price|rate|unit amount)\b/].map(
    (words) => header.findIndex((name) => words.test(spaced(name))),
  );
  const filled = rows.filter((row) => textAt(row, amount) !== '');
  return (
    filled.length > 0 &&
    filled.every((row) => {
      const at = (column?: number): number => roughNumber(textAt(row, column)) ?? NaN;
      return Math.abs(at(quantity) * at(price) - at(amount)) < 0.01;
    })
  );
}
