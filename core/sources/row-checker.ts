import { type Money, amountProblem, formatMoney } from '../domain/money.js';
import { Refusal } from '../platform/errors.js';
import { AmountColumn } from './amount-column.js';
import { DateColumns } from './date-columns.js';
import { customerFlaw, isOverwritten, readDetails, referenceFlaw } from './details.js';
import { FactReader } from './invoice-facts.js';
import { type Layout, chooseLayout, describeLayout } from './layout.js';
import { counted } from './limits.js';
import { asInItsSource } from './report-row.js';
import {
  isBlank,
  isRemark,
  lacksInvoice,
  looksLikeBill,
  repeatsHeader,
  widthFlaw,
} from './row-shape.js';
import { documentTypeFlaw, reasonToIgnore, saysCreditNote } from './standing.js';
import { Flaw, type TableBatch, type TableRow, textAt } from './table.js';
import { RunningTotals, type StatedTotal, type TotalLabel, readTotalLabel } from './totals.js';
import type { ReadOptions, ReadSummary, RowProblem, Settlement, SourceRow } from './types.js';

const MAX_PROBLEMS_KEPT = 1_000;

/** How far to read ahead for an amount or a date that decides its format. */
const MAX_WAITING_BATCHES = 20;

const NO_CURRENCY = 'xxx';

/** An invoice, what is wrong with the row, or nothing where the row is of no use to a plan. */
type Outcome = SourceRow | Flaw[] | undefined;

/** Sorts the rows of one table, in order, into bills, problems and what is neither. */
export class RowChecker {
  private layout: Layout;
  private readonly amounts: AmountColumn;
  private readonly dates: DateColumns;
  private readonly facts: FactReader;
  private readonly totals: RunningTotals;
  private readonly waiting: TableBatch[] = [];
  private readonly problems: RowProblem[] = [];
  private readonly ignored: Record<string, number> = {};
  private problemCount = 0;
  private totalCount = 0;
  /** Settled rows that cannot be traced to an invoice. */
  private unidentifiedCount = 0;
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
    this.dates = new DateColumns(options.dateFormat);
    this.facts = new FactReader(this.amounts, this.dates);
    this.totals = new RunningTotals(this.layout.amount.unit);
    for (const row of first.titleRows ?? []) {
      if (looksLikeBill(row, this.layout) && !readTotalLabel(row, this.layout, '')) {
        this.report(row.line, new Flaw('this looks like a bill, but stands above the header'));
      }
    }
  }

  /** The batches of good rows that are now ready: none while a format is in doubt. */
  *take(batch: TableBatch): Generator<SourceRow[]> {
    if (batch.header !== this.layout.header) this.widenLayout(batch);
    this.amounts.survey(batch, this.layout);
    this.dates.survey(batch, this.layout);
    this.waiting.push(batch);
    const isInDoubt = this.amounts.format.isInDoubt || this.dates.isInDoubt;
    if (!isInDoubt || this.waiting.length > MAX_WAITING_BATCHES) yield* this.flush();
  }

  /** Waits no longer. An amount that is still in doubt refuses the source, and a date is left out. */
  *flush(): Generator<SourceRow[]> {
    if (this.amounts.format.isInDoubt) throw this.amounts.format.ambiguity();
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
    for (const total of this.leadingTotals) this.compare(total);
    const { layout, options, totalCount, unidentifiedCount } = this;
    return {
      problems: this.problems.sort((a, b) => a.line - b.line),
      problemCount: this.problemCount,
      match: layout.customer.match,
      // A report repeats a credit for each bill that takes a part of it.
      amountBelongsToInvoice:
        options.amountBelongsToInvoice ??
        (layout.amount.belongsToInvoice || layout.report !== undefined),
      // A report is no source of corrections.
      amountIsBalance: layout.amount.mayBeBalance || layout.report !== undefined,
      dueDateProblem: this.facts.dueDateProblem(layout),
      ignored: this.ignored,
      notes: [
        ...describeLayout(layout),
        ...this.amounts.format.describe(),
        ...this.dates.describe(),
        ...this.facts.describe(),
        ...(unidentifiedCount > 0
          ? [
              `Naming no usable customer or invoice, so stopping no bill: ${counted(unidentifiedCount, 'settled row')}.`,
            ]
          : []),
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
    return this.checkBill(asInItsSource(row, layout, isDelimited), customer || this.heading);
  }

  private checkBill(row: TableRow, customer: string): Outcome {
    const { layout } = this;
    this.isBelowTotal = false;
    const written = this.amounts.readMoney(row, layout);
    const writtenMinor = written instanceof Flaw ? undefined : written.amountMinor;
    const isCredit = (writtenMinor ?? 0) < 0 || saysCreditNote(row, layout);
    const isUsedUp = isCredit && writtenMinor === 0;
    const reason = reasonToIgnore(row, layout, isCredit) ?? (isUsedUp ? 'paid' : undefined);
    if (!(written instanceof Flaw)) this.totals.add(customer, written, reason === undefined);
    if (typeof reason === 'string') {
      this.ignored[reason] = (this.ignored[reason] ?? 0) + 1;
      if (reason === 'draft' || reason === 'not rebillable') return undefined;
      const money = written instanceof Flaw ? undefined : written;
      return this.checkSettled(row, customer, reason, money, isCredit);
    }

    const flaws = [customerFlaw(customer, layout.customer.match), reason].filter((flaw) => !!flaw);
    const details = readDetails(row, layout, flaws);
    if (written instanceof Flaw) return [written, ...flaws];
    const { currency } = written;
    const size = Math.abs(written.amountMinor);
    const amountMinor = isCredit ? -size : size;
    const problem =
      isCredit && details.reference === null
        ? `${formatMoney({ amountMinor, currency })} is negative; a credit note needs its own reference`
        : amountProblem({ amountMinor: size, currency });
    if (problem) flaws.unshift(new Flaw(problem));
    if (flaws.length > 0) return flaws;
    const facts = this.facts.read(row, layout, { amountMinor, currency });
    return { line: row.line, customer, amountMinor, currency, settled: null, ...details, ...facts };
  }

  /** Nothing is charged for a settled row, so it only has to say which invoice it is. */
  private checkSettled(
    row: TableRow,
    customer: string,
    settled: Settlement,
    money: Money | undefined,
    isCredit: boolean,
  ): Outcome {
    const { layout } = this;
    if (documentTypeFlaw(row, layout)) return undefined;
    const reference = textAt(row, layout.optional.reference);
    const flaw = referenceFlaw(reference);
    if (flaw) return isOverwritten(reference) ? [flaw] : undefined;
    if (isCredit && reference === '') return undefined;
    const currency = money?.currency ?? this.amounts.readCurrency(row, layout);
    if (customerFlaw(customer, layout.customer.match) || (reference === '' && !currency)) {
      this.unidentifiedCount += 1;
      return undefined;
    }
    return {
      line: row.line,
      customer,
      amountMinor: money && !isCredit ? money.amountMinor : 0,
      currency: currency ?? NO_CURRENCY,
      settled,
      reference: reference || null,
      description: null,
      paymentMethod: null,
      mandate: null,
      statementSuffix: null,
      receiptEmail: null,
      metadata: {},
      ...this.facts.read(row, layout),
    };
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
