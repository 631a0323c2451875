import { currencyRules } from '../domain/currencies.js';
import { type Decimal, isAmbiguous, shiftDecimal } from '../domain/decimal.js';
import { type Money, toMoney } from '../domain/money.js';
import { readAmountName } from './column-names.js';
import { currencyCode, settleCurrency } from './currency-marks.js';
import type { Layout } from './layout.js';
import { ColumnFormat } from './number-format.js';
import type { Questions } from './questions.js';
import { Flaw, type TableBatch, type TableRow, quoted, textAt } from './table.js';
import type { StatedTotal, TotalLabel } from './totals.js';
import type { ReadOptions } from './types.js';
import { type WrittenAmount, takeAmountApart } from './written-amount.js';

/** Stripe's minor unit for these is not ISO 4217's, so other systems' "cents" are 100-fold off. */
const DISPUTED_CENTS = new Set(['isk', 'mga']);

/** Reads the money in each row: its number, format, unit and currency together. */
export class AmountColumn {
  readonly format: ColumnFormat;

  constructor(
    private readonly options: Pick<ReadOptions, 'currency' | 'numberFormat' | 'amountUnit'>,
    private readonly questions: Questions,
  ) {
    this.format = new ColumnFormat(options.numberFormat);
  }

  /** Looks through rows, before they are read, for one that decides the number format. */
  survey({ rows, separator = ',' }: TableBatch, layout: Layout): void {
    for (const row of rows) {
      if (this.format.isDecided) return;
      const amount = takeAmountApart(row.cells[layout.amount.column]);
      if (amount instanceof Flaw) continue;
      // Where the comma marks decimals, files are not separated by it.
      const hasUsualDecimals =
        separator === ',' &&
        isAmbiguous(amount.number) &&
        this.decimalCount(currencyCode(this.statedCurrency(row, layout)), layout) === 3;
      this.format.observe(row.line, amount, hasUsualDecimals);
    }
  }

  /** The amount may be negative. */
  readMoney(row: TableRow, layout: Layout, column = layout.amount.column): Money | Flaw {
    const read = this.read(row, layout, this.statedCurrency(row, layout), column);
    if (read instanceof Flaw) return read;
    const { amount, decimal, currency } = read;
    if (currency === undefined) {
      if (layout.optional.currency === undefined) {
        const text =
          'Nothing says which currency the amounts are in. Give it, as in --currency usd.';
        this.questions.ask(text, amount.text, () => [], 'currency');
      }
      return new Flaw('the currency is missing');
    }
    if (layout.amount.unit === 'iso-minor' && DISPUTED_CENTS.has(currency)) {
      return new Flaw(`systems differ on the cents of ${currency.toUpperCase()}; use major units`);
    }
    // Once it has been read as a number, the text is safe to show as it is.
    const money = inUnit(decimal, layout.amount.unit, currency, `the amount ${amount.text}`);
    if (!(money instanceof Flaw) && amount.isNegative) money.amountMinor = 0 - money.amountMinor;
    return money;
  }

  /** What is left of `money` after the columns to subtract. An overpaid invoice owes nothing. */
  lessPaid(money: Money, row: TableRow, layout: Layout): Money | Flaw {
    let left = Math.abs(money.amountMinor);
    for (const column of layout.amount.subtract) {
      if (textAt(row, column) === '') continue;
      const paid = isInOtherUnit(row, layout, column)
        ? new Flaw('the amount is in another unit than what it is taken off')
        : this.readMoney(row, layout, column);
      if (paid instanceof Flaw) {
        return new Flaw(`under ${quoted(layout.header[column] ?? '')}, ${paid.cause}`);
      }
      left = Math.max(left - Math.abs(paid.amountMinor), 0);
    }
    return { ...money, amountMinor: money.amountMinor < 0 ? 0 - left : left };
  }

  /** The currency of a row whose amount cannot be read. */
  readCurrency(row: TableRow, layout: Layout): string | undefined {
    const mark = layout.amount.currencyMark;
    const currency = settleCurrency(this.statedCurrency(row, layout), mark ? [mark] : []);
    return currency instanceof Flaw ? undefined : currency;
  }

  /** The tax in `owed`. A credit note's is negative, however it is written. */
  readTax(row: TableRow, layout: Layout, owed: Money): number | Flaw {
    const tax = takeAmountApart(row.cells[layout.optional.tax ?? -1]);
    if (tax instanceof Flaw) return tax;
    const { unit, currencyMark } = layout.taxName;
    const isUnitGiven = this.options.amountUnit ?? layout.description.unit;
    if (!unit && layout.amount.unit !== 'major' && !isUnitGiven) {
      return new Flaw('the tax may be in major or minor units; give --amount-unit');
    }
    const marks = currencyMark ? [...tax.currencyMarks, currencyMark] : tax.currencyMarks;
    const currency = settleCurrency(owed.currency, marks);
    if (currency instanceof Flaw) return currency;

    // Whole amounts decide no format, and then each tax must show its own.
    const format = this.format.isDecided ? this.format : new ColumnFormat(undefined);
    if (!format.isDecided) format.observe(row.line, tax, false);
    if (format.isInDoubt) {
      return new Flaw(`the tax ${tax.text} may mark thousands or decimals; give --number-format`);
    }
    const decimal = format.read(tax, this.decimalCount(owed.currency, layout));
    if (decimal instanceof Flaw) return decimal;
    const money = inUnit(decimal, unit ?? layout.amount.unit, owed.currency, `the tax ${tax.text}`);
    if (money instanceof Flaw) return money;
    const isNegative = tax.isNegative || owed.amountMinor < 0;
    return isNegative ? 0 - money.amountMinor : money.amountMinor;
  }

  readTotal(row: TableRow, layout: Layout, label: TotalLabel): StatedTotal | Flaw {
    const read = this.read(row, layout, label.currency ?? textAt(row, layout.optional.currency));
    if (read instanceof Flaw) return read;
    const { amount, currency } = read;
    const decimal = shiftDecimal(read.decimal, layout.amount.unit === 'hundredths' ? -2 : 0);
    return { line: row.line, label, decimal, isNegative: amount.isNegative, currency };
  }

  private read(
    row: TableRow,
    layout: Layout,
    statedCurrency: string,
    column = layout.amount.column,
  ): { amount: WrittenAmount; decimal: Decimal; currency: string | undefined } | Flaw {
    const amount = takeAmountApart(row.cells[column]);
    const marks = amount instanceof Flaw ? [] : amount.currencyMarks;
    const headerMark = layout.amount.currencyMark;
    const currency = settleCurrency(statedCurrency, headerMark ? [...marks, headerMark] : marks);
    if (amount instanceof Flaw) {
      return currency instanceof Flaw ? new Flaw(`${amount.cause}; ${currency.cause}`) : amount;
    }
    if (currency instanceof Flaw) return currency;
    const decimal = this.format.read(amount, this.decimalCount(currency ?? '', layout));
    return decimal instanceof Flaw ? decimal : { amount, decimal, currency };
  }

  private statedCurrency(row: TableRow, layout: Layout): string {
    return textAt(row, layout.optional.currency) || (this.options.currency ?? '');
  }

  private decimalCount(currency: string, layout: Layout): number {
    return layout.amount.unit === 'major' ? currencyRules(currency).exponent : 0;
  }
}

function isInOtherUnit(row: TableRow, { amount, header }: Layout, column: number): boolean {
  if (amount.unit === 'major') return readAmountName(header[column] ?? '').unit !== undefined;
  const hasCents = (at: number): boolean => /[.,]\d\d$/.test(textAt(row, at));
  return hasCents(column) && !hasCents(amount.column);
}

function inUnit(
  decimal: Decimal,
  unit: Layout['amount']['unit'],
  currency: string,
  written: string,
): Money | Flaw {
  const money =
    unit === 'hundredths'
      ? toMoney(shiftDecimal(decimal, -2), 'major', currency, written)
      : toMoney(decimal, unit === 'major' ? 'major' : 'minor', currency, written);
  return 'problem' in money ? new Flaw(money.problem) : money;
}
