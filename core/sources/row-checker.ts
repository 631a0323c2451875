import { amountProblem, formatMoney } from '../domain/money.js';
import { Refusal } from '../platform/errors.js';
import { AmountColumn } from './amount-column.js';
import { customerFlaw, readDetails } from './details.js';
import { type Layout, chooseLayout, describeLayout } from './layout.js';
import { counted } from './limits.js';
import {
  isBlank,
  isRemark,
  lacksInvoice,
  looksLikeBill,
  repeatsHeader,
  widthFlaw,
} from './row-shape.js';
import { reasonToIgnore } from './standing.js';
import { Flaw, type TableBatch, type TableRow, textAt } from './table.js';
import { RunningTotals, type StatedTotal, type TotalLabel, readTotalLabel } from './totals.js';
import type { ReadOptions, ReadSummary, RowProblem, SourceRow } from './types.js';

const MAX_PROBLEMS_KEPT = 1_000;

/** How far to read ahead for an amount that decides the number format, before asking for it. */
const MAX_WAITING_BATCHES = 20;

/** A bill, what is wrong with the row, or nothing where the row is not to be billed. */
type Outcome = SourceRow | Flaw[] | undefined;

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
      const bills: SourceRow[] = [];
      for (const row of rows) {
        const outcome = this.check(row, separator !== undefined);
        if (Array.isArray(outcome)) this.reject(row, outcome);
        else if (outcome) bills.push(outcome);
      }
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

  private check(row: TableRow, isDelimited: boolean): Outcome {
    const { layout } = this;
    if (row.fault) return [new Flaw(row.fault)];
    if (isBlank(row) || repeatsHeader(row, layout)) return undefined;

    const label = readTotalLabel(row, layout, this.totals.lastCustomer);
    if (label) {
      this.checkTotal(row, label);
      return undefined;
    }
    const customer = textAt(row, layout.customer.column);
    if (layout.customer.isHeading && customer !== '') {
      if (!lacksInvoice(row, layout))
        return [new Flaw('the first column needs a name, such as customer')];
      this.heading = customer;
      return undefined;
    }
    if (this.isBelowTotal && isRemark(row, layout)) return undefined;
    const flaw = isDelimited && widthFlaw(row, layout);
    if (flaw) return [flaw];
    if (customer === '' && isRemark(row, layout)) return undefined;
    return this.checkBill(row, customer || this.heading);
  }

  private checkBill(row: TableRow, customer: string): Outcome {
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
    if (money instanceof Flaw) return [money, ...flaws];
    const problem =
      money.amountMinor < 0
        ? `${formatMoney(money)} is negative; take a credit off the amount that it belongs to`
        : amountProblem(money);
    if (problem) flaws.unshift(new Flaw(problem));
    if (flaws.length > 0) return flaws;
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

  private reject(row: TableRow, flaws: Flaw[]): void {
    this.areSumsComplete = false;
    this.report(row.line, new Flaw(flaws.map(({ cause }) => cause).join('; ')));
  }

  private report(line: number, { cause }: Flaw): void {
    if (++this.problemCount <= MAX_PROBLEMS_KEPT) this.problems.push({ line, cause });
  }
}
