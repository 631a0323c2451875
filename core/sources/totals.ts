import { currencyRules } from '../domain/currencies.js';
import { type Decimal, scaleDecimal } from '../domain/decimal.js';
import { type Money, currencyProblem, formatMoney } from '../domain/money.js';
import { customerFlaw } from './details.js';
import type { Layout } from './layout.js';
import { Flaw, type TableRow, filledCells, keyword, textAt } from './table.js';
import { TOTAL_LABELS } from './vocabulary.js';

const TOTAL_WORD = /total|\bsum|gesamt|zwischensumme|totaal|合計|小計|合计|总计/i;

export interface TotalLabel {
  /** The subtotal of the customer just above it. */
  isForCustomer: boolean;
  /** As in `Total EUR`. */
  currency?: string;
}

/** Tells a total from a customer who is called "Total Fitness Ltd". */
export function readTotalLabel(
  row: TableRow,
  layout: Layout,
  previousCustomer: string,
): TotalLabel | undefined {
  const { column, match, isHeading } = layout.customer;
  const customer = textAt(row, column);
  const hasReference = textAt(row, layout.optional.reference) !== '';
  const label = customer || filledCells(row).find((text) => TOTAL_WORD.test(text));
  if (label === undefined || !TOTAL_WORD.test(label)) return undefined;

  const isFreeText = match.by === 'name' || match.by === 'metadata';
  if (customer !== '' && !isFreeText && !customerFlaw(customer, match)) return undefined;
  // An invoice number makes it a bill, whatever its customer or description is called.
  const isLabelTheReference = label === textAt(row, layout.optional.reference);
  if (hasReference && !isLabelTheReference && (isFreeText || customer === '')) return undefined;

  const subject = /^(?:sub-?)?total (?:for )?(.+)$|^(.+) (?:sub-?)?total$/i.exec(label);
  if (previousCustomer !== '' && (subject?.[1] ?? subject?.[2]) === previousCustomer) {
    const isNextHeading = isHeading && textAt(row, layout.amount.column) === '';
    return isNextHeading ? undefined : { isForCustomer: true };
  }
  if (TOTAL_LABELS.has(keyword(label))) return { isForCustomer: false };
  const [, words = '', code = ''] = /^(.+) \(?([A-Z]{3})\)?:?$/.exec(label) ?? [];
  if (TOTAL_LABELS.has(keyword(words)) && !currencyProblem(code.toLowerCase())) {
    return { isForCustomer: false, currency: code };
  }
  const cannotBeCustomer = !isFreeText || /^total for /i.test(label);
  return cannotBeCustomer && /^(grand |sub-?)?total\b/i.test(label)
    ? { isForCustomer: false }
    : undefined;
}

export interface StatedTotal {
  line: number;
  label: TotalLabel;
  decimal: Decimal;
  isNegative: boolean;
  /** Undefined where the row names none. A spreadsheet then adds up every currency alike. */
  currency: string | undefined;
}

/** Per currency, over every row and over those that are owed. A total may mean either. */
type Sums = Map<string, { allMinor: number; owedMinor: number }>;

/** No currency has more decimals, so sums at this scale are whole. */
const COMMON_EXPONENT = 3;

/** The running sums that a total row could stand for. */
export class RunningTotals {
  private readonly whole: Sums = new Map();
  private readonly section: Sums = new Map();
  private readonly customer: Sums = new Map();
  private isSectionClosed = false;
  lastCustomer = '';

  constructor(private readonly isMinor: boolean) {}

  get isEmpty(): boolean {
    return this.whole.size === 0;
  }

  get currencies(): Set<string> {
    return new Set(this.whole.keys());
  }

  add(customer: string, { amountMinor, currency }: Money, isOwed: boolean): void {
    if (this.isSectionClosed) this.section.clear();
    if (customer !== this.lastCustomer) this.reset(this.customer);
    this.isSectionClosed = false;
    this.lastCustomer = customer;
    for (const sums of [this.whole, this.section, this.customer]) {
      let sum = sums.get(currency);
      if (!sum) sums.set(currency, (sum = { allMinor: 0, owedMinor: 0 }));
      sum.allMinor += amountMinor;
      if (isOwed) sum.owedMinor += amountMinor;
    }
  }

  check(total: StatedTotal): Flaw | undefined {
    this.isSectionClosed = true;
    const scopes = total.label.isForCustomer ? [this.customer] : [this.whole, this.section];
    const candidates = scopes.map((sums) =>
      [...sums].filter(([currency]) => currency === (total.currency ?? currency)),
    );
    const stated = scaleDecimal(total.decimal, COMMON_EXPONENT);
    const agrees = (sums: [string, { allMinor: number; owedMinor: number }][]): boolean =>
      (['allMinor', 'owedMinor'] as const).some((kind) => {
        const scaled = sums.map(([currency, sum]) => sum[kind] * this.scale(currency));
        return scaled.reduce((a, b) => a + b, 0) * (total.isNegative ? -1 : 1) === stated;
      });
    if (candidates.some(agrees)) return undefined;
    const actual = (candidates[0] ?? [])
      .filter(([, sum]) => sum.allMinor !== 0)
      .map(([currency, sum]) => formatMoney({ amountMinor: sum.allMinor, currency }));
    return new Flaw(
      `this total disagrees with its rows, which come to ${actual.join(' and ') || 'nothing'}; ` +
        'a row may be missing or changed (a customer of this name needs a reference)',
    );
  }

  private scale(currency: string): number {
    return 10 ** (COMMON_EXPONENT - (this.isMinor ? 0 : currencyRules(currency).exponent));
  }

  /** Cheaper than `clear`, and this happens on nearly every row. */
  private reset(sums: Sums): void {
    for (const sum of sums.values()) sum.allMinor = sum.owedMinor = 0;
  }
}
