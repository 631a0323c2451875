import { isCurrency } from './currency-marks.js';
import type { Layout } from './layout.js';
import { OtherAmount } from './other-amounts.js';
import { type Questions, choice, columnChoice } from './questions.js';
import { askMeaning, saysNothing, statusMeaning, typeMeaning } from './standing.js';
import { type TableRow, keyword, quoted, textAt } from './table.js';
import { type Column, askAbout, ignoring, leavingOut } from './unread-column.js';
import { AMOUNT_NAMES, HINTS } from './vocabulary.js';
import { roughNumber } from './written-amount.js';
import { readingsOf } from './written-date.js';

const MAX_CODES = 12;
const MAX_VALUES_KEPT = 2_000;

/** What systems write where they have no date. */
const FILLER_DATE = /^(0001|1899|1900|1970)-/;
const CODE = /^(?:-?\d{1,4}|[^\d@]{1,40}|\d{0,2}[^\d@.,]{1,40}\d{0,2})$/;
const DOCUMENT_NUMBER = /^(?!\d*[.,]\d{1,2}$|\d*\.\d{5,}$|-)(?=.*\d)[\p{L}\d\-_/.#()]{1,30}$/u;

/** What the values of one column look like, whatever it is called. */
class Shape {
  private readonly counts = new Map<string, number>();
  private filledCount = 0;
  private dateCount = 0;
  private date = '';
  private isDate = true;
  private isCode = true;
  private isDocumentNumber = true;

  constructor(readonly column: Column) {}

  observe(row: TableRow): void {
    const text = textAt(row, this.column.index);
    if (text === '') return;
    this.filledCount += 1;
    const readings = readingsOf(text);
    const isDate = (readings['day-first'] ?? readings['month-first']) !== undefined;
    if (isDate) {
      this.dateCount += 1;
      this.date ||= text;
    } else if (!saysNothing(text) && !FILLER_DATE.test(text)) this.isDate = false;
    if (!this.isCode && !this.isDocumentNumber) return;
    const count = this.counts.get(text) ?? 0;
    if (this.counts.size < MAX_VALUES_KEPT) this.counts.set(text, count + 1);
    this.isCode &&= this.counts.size <= MAX_CODES && text !== '#VALUE!' && CODE.test(text);
    // A number may happen to read as a compact date or a Unix time.
    const isPlainDate = isDate && (/\D/.test(text) || HINTS.time.test(this.column.words));
    this.isDocumentNumber &&= count === 0 && !isPlainDate && DOCUMENT_NUMBER.test(text);
  }

  /** A date that only some rows have, or a code that sets some rows apart. */
  ask(rowCount: number): void {
    const { column, counts, dateCount, filledCount } = this;
    const { name, words, questions } = column;
    if (this.isDate && dateCount > 0 && dateCount < rowCount) {
      const doubt = 'has a date on some rows only, which may be paid or cancelled.';
      askAbout(column, doubt, this.date, [
        choice('The rows that have it are paid in full', {
          values: { [name]: { '': 'open', '*': 'paid' } },
        }),
        leavingOut(name),
        choice('Leave out the rows that lack it', {
          values: { [name]: { '': { leaveOut: `no ${name}` }, '*': 'open' } },
        }),
      ]);
      return;
    }
    const isVaried = counts.size + Number(filledCount < rowCount) > 1;
    const isHarmless = HINTS.harmless.test(words) || HINTS.party.test(words);
    if (!this.isCode || !isVaried || isHarmless || HINTS.pricePart.test(words)) return;
    const values = [...counts].sort(([, a], [, b]) => a - b).map(([text]) => text);
    if (values.every(isCurrency)) return;
    // Longer numbers that never repeat are quantities or ids.
    if (counts.size === filledCount && values.some((text) => /^-?\d\d+$/.test(text))) return;
    const rarest = values.find(
      (text) => (statusMeaning(keyword(text)) ?? typeMeaning(keyword(text))) !== 'open',
    );
    // Once one value has a meaning, the column is read and the others are asked about.
    if (rarest !== undefined) askMeaning(name, rarest, questions, [ignoring(name)]);
  }

  /** A sample, if the column may number the invoices. Short numbers mostly count the rows. */
  documentNumber(rowCount: number): string | undefined {
    const { words } = this.column;
    const isNamed = HINTS.documentNumber.test(words);
    // A draft has no number yet.
    if (!this.isDocumentNumber || (this.filledCount < rowCount && !isNamed)) return undefined;
    if (HINTS.party.test(words) || HINTS.pricePart.test(words)) return undefined;
    if (AMOUNT_NAMES.other.has(keyword(words))) return undefined;
    return [...this.counts.keys()].find((text) => isNamed || text.length > 2);
  }
}

/** A source that has needed answers is seldom a team's own file, and may list old invoices. */
function mayBeExport({ name, isForeign, description }: Layout): boolean {
  const hasAnswers = (description.values ?? description.subtract) !== undefined;
  return isForeign || (name === undefined && hasAnswers);
}

/** Follows the unread columns through every row that would be charged, and asks at the end. */
export class ColumnShapes {
  private amounts: OtherAmount[] = [];
  private shapes: Shape[] = [];
  private payments: number[] = [];
  private rowCount = 0;
  private hasReference = false;

  /** Records may bring new columns. What was seen of the earlier ones is kept. */
  follow(columns: Column[]): void {
    const keptOrNew = <T extends { column: Column }>(
      kept: T[],
      make: (column: Column) => T,
    ): T[] => {
      const byIndex = new Map(kept.map((one) => [one.column.index, one]));
      return columns.map((column) => byIndex.get(column.index) ?? make(column));
    };
    this.amounts = keptOrNew(this.amounts, (column) => new OtherAmount(column));
    this.amounts = this.amounts.filter(({ kind }) => kind !== undefined);
    this.payments = this.amounts.flatMap(({ kind, column }) =>
      kind === 'deduction' ? [column.index] : [],
    );
    if (columns[0] && mayBeExport(columns[0].layout)) {
      this.shapes = keptOrNew(this.shapes, (column) => new Shape(column));
    }
  }

  observe(row: TableRow, { amount, optional }: Layout): void {
    this.hasReference ||= textAt(row, optional.reference) !== '';
    if (this.amounts.length + this.shapes.length === 0) return void (this.rowCount += 1);
    const at = (column: number): number => roughNumber(textAt(row, column)) ?? 0;
    const stated = at(amount.column);
    const owed = amount.subtract.reduce((left, column) => Math.max(left - at(column), 0), stated);
    for (const other of this.amounts) {
      if (other.kind === 'gross') other.observe(row, stated, []);
      else if (owed > 0 || other.kind === 'balance') other.observe(row, owed, this.payments);
    }
    if (owed === 0) return;
    this.rowCount += 1;
    for (const shape of this.shapes) shape.observe(row);
  }

  ask(layout: Layout, questions: Questions): void {
    OtherAmount.ask(this.amounts);
    const money = this.amounts.filter(({ isMoney }) => isMoney).map(({ column }) => column.index);
    const shapes = this.shapes.filter(
      ({ column }) => !money.includes(column.index) && !questions.mention(column.name),
    );
    if (layout.isForeign) for (const shape of shapes) shape.ask(this.rowCount);
    if (this.hasReference) return;
    if (layout.description.columns?.reference === 'none') return;
    const numbers = shapes.flatMap((shape) => {
      const sample = shape.documentNumber(this.rowCount);
      return sample === undefined ? [] : [{ ...shape.column, sample }];
    });
    const named = numbers.filter(({ words }) => HINTS.documentNumber.test(words));
    const choices = [...new Set([...named, ...numbers])].map(({ name, sample }) => ({
      ...columnChoice('reference', name),
      label: `${quoted(name)}, as in ${quoted(sample)}`,
    }));
    if (choices.length === 0) return;
    questions.ask(
      'Which column is the invoice number? Without one, an invoice that a later export lists is charged again.',
      undefined,
      () => [...choices, { ...columnChoice('reference', 'none'), label: 'There is none' }],
    );
  }
}
