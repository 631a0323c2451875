import { type Choice, choice, columnChoice } from './questions.js';
import { type TableRow, textAt } from './table.js';
import { type Column, askAbout, hints, leavingOut } from './unread-column.js';
import { HINTS } from './vocabulary.js';
import { roughNumber } from './written-amount.js';
import { readingsOf } from './written-date.js';

/** What a column's name says of its numbers. `pending` ones may be owed, or on their way. */
type Kind = 'balance' | 'gross' | 'pending' | 'deduction' | 'unknown';

function kindOf(column: Column): Kind | undefined {
  if (hints(column, HINTS.balance)) return 'balance';
  if (hints(column, HINTS.otherAmount)) return 'gross';
  if (HINTS.status.test(column.words) || HINTS.harmless.test(column.words)) return undefined;
  if (hints(column, HINTS.deduction)) {
    return HINTS.pending.test(column.words) ? 'pending' : 'deduction';
  }
  return column.layout.isForeign && !HINTS.pricePart.test(column.words) ? 'unknown' : undefined;
}

function isSame(a: number, b: number | undefined): boolean {
  return b !== undefined && Math.abs(a - b) < 1e-4;
}

/** How an unread column's numbers stand to what each row would be charged. */
export class OtherAmount {
  readonly kind: Kind | undefined;
  readonly seen = new Set<'equal' | 'zero' | 'blank' | 'lower' | 'higher'>();
  /** A number that differs from the amount, and one that is not zero. */
  private differing: string | undefined;
  private positive: string | undefined;
  private isWhole = true;
  private isDigit = true;
  /** On every row, another column is the amount plus this one. */
  private isTakenOff = true;
  /** On every row, this one and a column of payments make up the amount. */
  private isRemainder = true;
  /** On every row, this one and any other make up the amount, as a net price and its tax do. */
  private isPart = true;
  /** It has a number where nothing is owed, as the total of a paid invoice does. */
  private outlastsAmount = false;
  private hasText = false;

  constructor(readonly column: Column) {
    this.kind = kindOf(column);
  }

  observe(row: TableRow, owed: number, payments: number[]): void {
    if (!this.kind || (this.kind === 'unknown' && this.hasText)) return;
    const text = textAt(row, this.column.index);
    if (text === '') return void this.seen.add('blank');
    const number = readingsOf(text)['day-first'] ? undefined : roughNumber(text);
    this.hasText ||= number === undefined;
    if (number === undefined) return;
    const size = number === 0 ? 'zero' : number < owed ? 'lower' : 'higher';
    this.seen.add(isSame(number, owed) ? 'equal' : size);
    this.isWhole &&= Number.isInteger(number);
    this.isDigit &&= text.length === 1;
    const shows = (sum: number, columns: number[]): boolean =>
      columns.some((at) => at !== this.column.index && isSame(sum, roughNumber(textAt(row, at))));
    if (!isSame(number, owed)) this.differing ??= text;
    this.isRemainder &&= shows(owed - number, payments);
    if (number === 0) return;
    this.positive ??= text;
    this.outlastsAmount ||= owed === 0;
    this.isPart &&= shows(owed - number, [...row.cells.keys()]);
    this.isTakenOff &&= shows(owed + number, [...row.cells.keys()]);
  }

  get isMoney(): boolean {
    if (this.hasText || this.positive === undefined) return false;
    return this.kind !== 'unknown' || this.seen.has('equal') || this.isPart || this.isTakenOff;
  }

  /** Whole numbers that never meet the amount, as days to pay are. */
  get mayBeCount(): boolean {
    return this.isWhole && !this.seen.has('equal') && !this.seen.has('zero');
  }

  /** What is paid and what is left both run from nothing up to the amount. */
  private get isShare(): boolean {
    const { seen } = this;
    if (this.hasText || this.isDigit || seen.has('higher')) return false;
    return seen.size > 1 && (seen.has('equal') || seen.has('lower'));
  }

  private get mayBeOwed(): boolean {
    const { kind, column, seen } = this;
    const { amount, isForeign, description } = column.layout;
    if (this.differing === undefined) return false;
    if (kind === 'gross' && isForeign && this.outlastsAmount && seen.has('equal')) return false;
    if (kind === 'pending') return this.positive !== undefined && !amount.isDue;
    if (kind !== 'balance' && kind !== 'gross') return this.isUnexplained;
    if (!amount.isDue || /\bforeign\b/.test(column.words)) return true;
    // A name is all that says that the amount is what is due, and the numbers may say otherwise.
    if (!isForeign || description.amountIs || kind === 'gross') return false;
    return seen.has('equal') ? this.isShare : !this.mayBeCount;
  }

  private get isUnexplained(): boolean {
    const isSettled = this.isTakenOff || this.column.layout.description.amountIs === 'due';
    return this.kind === 'unknown' && this.isShare && !isSettled;
  }

  private get mayBePaid(): boolean {
    const { kind, column } = this;
    if (kind === 'unknown') return this.isUnexplained && !this.isRemainder;
    if (kind !== 'deduction' && (kind !== 'pending' || this.isRemainder)) return false;
    return this.positive !== undefined && !this.isTakenOff && !column.layout.amount.isDue;
  }

  private get doubt(): string {
    if (!this.mayBeOwed) return 'may say that a row is paid, credited or cancelled.';
    if (this.mayBePaid) return 'may be what is left to pay, or what is paid.';
    return 'may be what is owed, and differs from the amount.';
  }

  /**
   * Asks about the likeliest balance alone, or else about payments. Answers to both would take a
   * payment off twice.
   */
  static ask(all: OtherAmount[]): void {
    const balances = all.filter(({ kind, seen }) => kind === 'balance' && seen.has('equal'));
    const rivals = all.filter((one) => one.mayBeOwed && !(one.mayBeCount && balances.length > 0));
    const rival = rivals.find(({ kind }) => kind !== 'unknown') ?? rivals[0];
    for (const one of rival ? [rival] : all.filter(({ mayBePaid }) => mayBePaid)) {
      const { column, differing, positive } = one;
      const { isAmountOpen, offerSubtraction } = column.questions;
      if (isAmountOpen || (rival && offerSubtraction)) return;
      const offered =
        one.kind === 'balance' ? rivals.filter(({ kind }) => kind === 'balance') : [one];
      const choices = offered.flatMap((each) => each.choices());
      askAbout(column, one.doubt, (rival ? differing : positive) ?? '', choices);
    }
  }

  private choices(): Choice[] {
    const { name, layout } = this.column;
    const plain = columnChoice('amount', name);
    const due = choice('', { amountIs: 'due' });
    const asBalance = choice(
      'It is what is left to pay. Take the amount from it',
      { ...plain.patch, ...due.patch },
      `${plain.option} ${due.option}`,
    );
    const isNamed = this.kind === 'balance' || this.kind === 'gross';
    // What is subtracted would come off the new amount as well.
    const canReplace = this.mayBeOwed && (this.kind === 'gross' || !layout.amount.subtract.length);
    const canSubtract = this.mayBePaid && layout.amount.per !== 'line';
    return [
      ...(canReplace ? [isNamed ? plain : asBalance] : []),
      ...(canSubtract
        ? [
            choice(`${this.mayBeOwed ? 'It is what is paid. ' : ''}Take it off the amount`, {
              subtract: [name],
            }),
          ]
        : []),
      ...(this.mayBePaid && !this.mayBeOwed ? [leavingOut(name)] : []),
    ];
  }
}
