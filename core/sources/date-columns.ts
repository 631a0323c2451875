import type { Layout } from './layout.js';
import { Flaw, type TableBatch, quoted, textAt } from './table.js';
import { DATE_FORMATS, type DateFormat } from './types.js';
import { hasUncertainYear, readingsOf } from './written-date.js';

const ADVICE = `give --date-format ${DATE_FORMATS.join(' or ')}`;

/** Reads a table's dates. One such as `31/01/2027` decides whether days or months come first. */
export class DateColumns {
  /** The first date that reads only in each format. With one for both, neither is decided. */
  private readonly witnesses = new Map<DateFormat, string>();
  private hasAmbiguous = false;

  constructor(private readonly given: DateFormat | undefined) {}

  /** A date has been seen that cannot be read until a later one decides the format. */
  get isInDoubt(): boolean {
    return this.hasAmbiguous && this.witnesses.size === 0;
  }

  /** Dates that were read before the second format showed itself may be wrong. */
  get contradiction(): string | undefined {
    if (this.witnesses.size < 2) return undefined;
    const shown = [...this.witnesses].map(([format, where]) => `${where} is ${format}`);
    return `The dates are written in two ways: ${shown.join(', and ')}.`;
  }

  survey({ rows }: TableBatch, { optional }: Layout): void {
    if (this.given) return;
    for (const row of rows) {
      this.observe(row.line, textAt(row, optional.issueDate));
      this.observe(row.line, textAt(row, optional.dueDate));
    }
  }

  read(text: string): string | Flaw {
    const readings = readingsOf(text);
    const [first, second] = DATE_FORMATS.map((format) => readings[format]);
    if ((first ?? second) === undefined) return new Flaw(`${quoted(text)} is not a date`);
    if (!this.given && hasUncertainYear(text)) {
      return new Flaw(`${quoted(text)} may have its year first or last; if last, ${ADVICE}`);
    }
    const [shown, rival] = this.witnesses.keys();
    const format = this.given ?? (rival ? undefined : shown);
    if (format) return readings[format] ?? new Flaw(`${quoted(text)} is not ${format}`);
    if (first !== undefined && first === second) return first;
    return new Flaw(`${quoted(text)} may have its day or its month first; ${ADVICE}`);
  }

  describe(): string[] {
    if (this.contradiction) return [this.contradiction];
    return [...this.witnesses].map(([format, where]) => `Dates are ${format}, as ${where} is.`);
  }

  private observe(line: number, text: string): void {
    if (text === '') return;
    const { 'day-first': dayFirst, 'month-first': monthFirst } = readingsOf(text);
    if (dayFirst === monthFirst || hasUncertainYear(text)) return;
    const format = dayFirst ? 'day-first' : 'month-first';
    if (dayFirst && monthFirst) this.hasAmbiguous = true;
    else if (!this.witnesses.has(format)) {
      this.witnesses.set(format, `${quoted(text)} on line ${line}`);
    }
  }
}
