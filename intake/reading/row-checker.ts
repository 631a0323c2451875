import { amountProblem, formatMoney } from '../../billing/money.js';
import { Refusal } from '../../platform/errors.js';
import { AmountColumn } from './amount-column.js';
import { customerFlaw, readDetails } from './details.js';
import { chooseLayout, describeLayout, type Layout } from './layout.js';
import { counted } from './limits.js';
import { isBlank, isRemark, looksLikeBill, repeatsHeader, widthFlaw } from './row-shape.js';
import { reasonToIgnore } from './standing.js';
import { filledCells, Flaw, textAt, type TableBatch, type TableRow } from './table.js';
import { readTotalLabel, RunningTotals, type StatedTotal, type TotalLabel } from './totals.js';
import type { ReadOptions, ReadSummary, RowProblem, SourceRow } from './types.js';

const MAX_PROBLEMS_KEPT = 1_000;

/** How far to read ahead for an amount that decides the number format, before asking for it. */
const MAX_WAITING_BATCHES = 20;

/** Sorts the rows of one table, in order, into bills, problems and what is neither. */
export class RowChecker {
  private layout: Layout;
  private readonly amounts: AmountColumn;
  private readonly totals: RunningTotals;
  private readonly waiting: TableBatch[] = [];
  private readonly problems: RowProblem[] = [];
  private readonly ignored: Record<string, number> = {};
  private problemCount = 0;
  private totalCount = 0;
  /** A sum that lacks a bad row would only repeat that row's problem. */
  private areSumsComplete = true;
  /** Totals that stand above their rows are checked at the end. */
  private readonly leadingTotals: StatedTotal[] = [];
  private isBelowTotal = false;
  private heading = '';

  constructor(
    first: TableBatch,
    private readonly options: ReadOptions,
  ) {
    this.layout = chooseLayout(first, options);
    this.amounts = new AmountColumn(options);
    this.totals = new RunningTotals(this.layout.amount.unit);
    for (const row of first.titleRows ?? []) {
      if (looksLikeBill(row, this.layout) && !readTotalLabel(row, this.layout, '')) {
        this.report(row.line, new Flaw('this looks like a bill, but stands above the header'));
      }
    }
  }

  /** The batches of good rows that are now ready: none while the number format is in doubt. */
  *take(batch: TableBatch): Generator<SourceRow[]> {
    if (batch.header !== this.layout.header) this.widenLayout(batch);
    this.amounts.survey(batch, this.layout);
    this.waiting.push(batch);
    if (this.amounts.format.isInDoubt) {
      if (this.waiting.length > MAX_WAITING_BATCHES) throw this.amounts.format.ambiguity();
      return;
    }
    for (const { rows, separator } of this.waiting.splice(0)) {
      const bills = rows
        .map((row) => this.check(row, separator !== undefined))
        .filter((bill) => bill !== undefined);
      if (bills.length > 0) yield bills;
    }
  }

  finish(): ReadSummary {
    if (this.amounts.format.isInDoubt) throw this.amounts.format.ambiguity();
    for (const total of this.leadingTotals) this.compare(total);
    const { layout, options, totalCount } = this;
    return {
      problems: this.problems.sort((a, b) => a.line - b.line),
      problemCount: this.problemCount,
      match: layout.customer.match,
      amountBelongsToInvoice: options.amountBelongsToInvoice ?? layout.amount.belongsToInvoice,
      ignored: this.ignored,
      notes: [
        ...describeLayout(layout),
        ...this.amounts.format.describe(),
        ...(totalCount > 0
          ? [`Checked, and not billed: ${counted(totalCount, 'total row')}.`]
          : []),
      ],
    };
  }

  private widenLayout(batch: TableBatch): void {
    const wider = chooseLayout(batch, this.options, this.layout.customer);
    const { reference } = this.layout.optional;
    if (
      wider.amount.column !== this.layout.amount.column ||
      (reference !== undefined && wider.optional.reference !== reference)
    ) {
      throw new Refusal(
        'Later records name their amount or reference differently from the first ones. ' +
          'Choose with --amount-column and --reference-column.',
      );
    }
    this.layout = wider;
  }

  private check(row: TableRow, isDelimited: boolean): SourceRow | undefined {
    const { layout } = this;
    if (row.fault) return this.reject(row, [new Flaw(row.fault)]);
    if (isBlank(row) || repeatsHeader(row, layout)) return undefined;

    const label = readTotalLabel(row, layout, this.totals.lastCustomer);
    const written = textAt(row, layout.customer.column);
    if (label) {
      this.checkTotal(row, label);
    } else if (layout.customer.isHeading && written !== '') {
      if (filledCells(row).length > 1) {
        return this.reject(row, [new Flaw('the first column needs a name, such as customer')]);
      }
      this.heading = written;
    } else if (!this.isBelowTotal || !isRemark(row, layout)) {
      const flaw = isDelimited && widthFlaw(row, layout);
      return flaw ? this.reject(row, [flaw]) : this.checkBill(row, written || this.heading);
    }
    return undefined;
  }

  private checkBill(row: TableRow, customer: string): SourceRow | undefined {
    const { layout } = this;
    this.isBelowTotal = false;
    const reason = reasonToIgnore(row, layout);
    const money = this.amounts.readMoney(row, layout);
    if (!(money instanceof Flaw)) this.totals.add(customer, money, reason === undefined);
    if (typeof reason === 'string') {
      this.ignored[reason] = (this.ignored[reason] ?? 0) + 1;
      return undefined;
    }

    const flaws = [customerFlaw(customer, layout.customer.match), reason].filter((flaw) => !!flaw);
    const details = readDetails(row, layout, flaws);
    if (money instanceof Flaw) return this.reject(row, [money, ...flaws]);
    const problem =
      money.amountMinor < 0
        ? `${formatMoney(money)} is negative; take a credit off the amount that it belongs to`
        : amountProblem(money);
    if (problem) flaws.unshift(new Flaw(problem));
    if (flaws.length > 0) return this.reject(row, flaws);
    const { amountMinor, currency } = money;
    return { line: row.line, customer, amountMinor, currency, ...details };
  }

  private checkTotal(row: TableRow, label: TotalLabel): void {
    this.isBelowTotal = true;
    this.heading = '';
    if (textAt(row, this.layout.amount.column) === '') return;
    this.totalCount += 1;
    const total = this.amounts.readTotal(row, this.layout, label);
    if (total instanceof Flaw) this.report(row.line, total);
    else if (this.totals.isEmpty) this.leadingTotals.push(total);
    else this.compare(total);
  }

  private compare(total: StatedTotal): void {
    const flaw = this.totals.check(total);
    if (flaw && this.areSumsComplete) this.report(total.line, flaw);
  }

  private reject(row: TableRow, flaws: Flaw[]): undefined {
    this.areSumsComplete = false;
    this.report(row.line, new Flaw(flaws.map(({ cause }) => cause).join('; ')));
    return undefined;
  }

  private report(line: number, { cause }: Flaw): void {
    if (++this.problemCount <= MAX_PROBLEMS_KEPT) this.problems.push({ line, cause });
  }
}
