import type { Money } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import type { AmountColumn } from './amount-column.js';
import type { DateColumns } from './date-columns.js';
import { sourceIdFlaw } from './details.js';
import type { Layout } from './layout.js';
import { Flaw, type TableRow, textAt } from './table.js';
import type { FactRole, SourceRow } from './types.js';

type Facts = Pick<SourceRow, 'taxMinor' | 'issuedOn' | 'dueOn' | 'sourceId'>;

const NOUNS: Record<FactRole, string> = {
  tax: 'tax amount',
  issueDate: 'issue date',
  dueDate: 'due date',
  sourceId: 'source id',
};

/**
 * Reads an invoice's tax, dates and id. None of them changes what is owed, so one that cannot be
 * read is left empty and noted, and its row stays good.
 */
export class FactReader {
  private readonly unread = new Map<FactRole, { count: number; first: string }>();
  private hasDueDate = false;
  private lacksDueDate = false;

  constructor(
    private readonly amounts: AmountColumn,
    private readonly dates: DateColumns,
  ) {}

  /** `owed` is left out for a settled row, whose tax is not wanted and whose flaws do not matter. */
  read(row: TableRow, layout: Layout, owed?: Money): Facts {
    const fact = <Value>(role: FactRole, parse: (text: string) => Value | Flaw): Value | null => {
      const text = textAt(row, layout.optional[role]);
      if (text === '') return null;
      const value = parse(text);
      if (!(value instanceof Flaw)) return value;
      if (owed) this.count(role, row.line, value);
      return null;
    };
    const dueOn = fact('dueDate', (text) => this.dates.read(text));
    if (dueOn !== null) this.hasDueDate = true;
    else if (owed) this.lacksDueDate = true;
    return {
      taxMinor: owed ? fact('tax', () => this.amounts.readTax(row, layout, owed)) : null,
      issuedOn: fact('issueDate', (text) => this.dates.read(text)),
      dueOn,
      sourceId: fact('sourceId', (text) => sourceIdFlaw(text) ?? text),
    };
  }

  describe(): string[] {
    return [...this.unread.keys()].flatMap((role) => this.describeUnread(role) ?? []);
  }

  /** An empty due date among filled ones is no problem: that invoice is due at once. */
  dueDateProblem(layout: Layout): string | undefined {
    if (layout.optional.dueDate === undefined) {
      return 'No one column holds the due dates. Name it with --due-date-column.';
    }
    return (
      this.dates.contradiction ??
      this.describeUnread('dueDate') ??
      (this.lacksDueDate && !this.hasDueDate ? 'The column of due dates is empty.' : undefined)
    );
  }

  private count(role: FactRole, line: number, { cause }: Flaw): void {
    const unread = this.unread.get(role);
    if (unread) unread.count += 1;
    else this.unread.set(role, { count: 1, first: `On line ${line}, ${cause}` });
  }

  private describeUnread(role: FactRole): string | undefined {
    const unread = this.unread.get(role);
    return unread && `${plural(unread.count, NOUNS[role])} could not be read. ${unread.first}.`;
  }
}
