import { type Money, amountProblem, formatMoney } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import { Refusal } from '../platform/errors.js';
import { AmountColumn } from './amount-column.js';
import { ColumnShapes } from './column-shapes.js';
import { currencyCode } from './currency-marks.js';
import { DateColumns } from './date-columns.js';
import { customerFlaw, isOverwritten, readDetails, referenceFlaw } from './details.js';
import { FactReader } from './invoice-facts.js';
import { type Layout, chooseLayout, describeLayout } from './layout.js';
import { LineItems } from './line-items.js';
import { Questions } from './questions.js';
import { asInItsSource } from './report-row.js';
import {
  isBlank,
  isRemark,
  lacksInvoice,
  looksLikeBill,
  repeatsHeader,
  widthFlaw,
} from './row-shape.js';
import { readStanding } from './standing.js';
import { checkEnvelope, checkTitle } from './surroundings.js';
import { Flaw, type TableBatch, type TableRow, filledCells, quoted, textAt } from './table.js';
import { RunningTotals, type StatedTotal, type TotalLabel, readTotalLabel } from './totals.js';
import type { ReadOptions, ReadSummary, RowProblem, Settlement, SourceRow } from './types.js';
import { type Check, checksOfUnread } from './unread-columns.js';

const MAX_PROBLEMS_KEPT = 1_000;

/** How far to read ahead for an amount or a date that decides its format. */
const MAX_WAITING_BATCHES = 20;

const MAX_TITLES_KEPT = 1_000;

const NO_CURRENCY = 'xxx';

/** An invoice, what is wrong with the row, or nothing where the row is of no use to a plan. */
type Outcome = SourceRow | Flaw[] | undefined;

/** Sorts the rows of one table, in order, into bills, problems and what is neither. */
export class RowChecker {
  private layout: Layout;
  private checks: Check[];
  private readonly questions = new Questions();
  private readonly shapes = new ColumnShapes();
  private readonly lineItems = new LineItems();
  /** Titles and remarks, which are held against the rows at the end. */
  private readonly titles: string[];
  private envelope: TableBatch['envelope'];
  private rowCount = 0;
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
    this.layout = chooseLayout(first, options, this.questions);
    this.checks = checksOfUnread(first, this.layout, this.questions, this.shapes);
    const { description, amount } = this.layout;
    const { currency = options.currency } = description;
    if (currency && options.currency && currencyCode(currency) !== currencyCode(options.currency)) {
      throw new Refusal(`--currency contradicts the layout's ${quoted(currency)}. Leave it out.`);
    }
    const numberFormat = options.numberFormat ?? description.numberFormat;
    this.amounts = new AmountColumn({ ...options, currency, numberFormat }, this.questions);
    this.dates = new DateColumns(options.dateFormat ?? description.dateFormat);
    this.facts = new FactReader(this.amounts, this.dates);
    this.totals = new RunningTotals(amount.unit.endsWith('minor'));
    this.titles = (first.titleRows ?? []).flatMap(filledCells);
    for (const row of first.titleRows ?? []) {
      if (looksLikeBill(row, this.layout) && !readTotalLabel(row, this.layout, '')) {
        this.report(row.line, new Flaw('this looks like a bill, but stands above the header'));
      }
    }
  }

  /** The batches of good rows that are now ready: none while a format is in doubt. */
  *take(batch: TableBatch): Generator<SourceRow[]> {
    if (batch.header !== this.layout.header) this.widenLayout(batch);
    this.rowCount += batch.rows.length;
    this.envelope = batch.envelope;
    this.amounts.survey(batch, this.layout);
    this.dates.survey(batch, this.layout);
    this.waiting.push(batch);
    const isInDoubt = this.amounts.format.isInDoubt || this.dates.isInDoubt;
    if (!isInDoubt || this.waiting.length > MAX_WAITING_BATCHES) yield* this.flush();
  }

  /** The last rows. Throws if the source has raised any question. */
  *end(): Generator<SourceRow[]> {
    yield* this.flush();
    const { layout, rowCount, questions } = this;
    const contents = { layout, rowCount, currencies: this.totals.currencies };
    this.shapes.ask(layout, questions);
    for (const title of this.titles) checkTitle(title, contents, questions);
    const { oneCurrency } = layout.description;
    if (oneCurrency && contents.currencies.size > 1) throw new Refusal(oneCurrency);
    checkEnvelope(this.envelope, contents, questions);
    questions.refuseIfAny();
    const last = this.lineItems.close();
    if (last.length > 0) yield last;
  }

  /** Waits no longer. An amount that is still in doubt is asked about, and a date is left out. */
  private *flush(): Generator<SourceRow[]> {
    this.amounts.format.ask(this.questions);
    for (const { rows, separator } of this.waiting.splice(0)) {
      const bills: SourceRow[] = [];
      for (const row of rows) {
        const outcome = this.check(row, separator !== undefined);
        if (Array.isArray(outcome)) this.reject(row, outcome);
        else if (outcome) bills.push(outcome);
      }
      const invoices = this.layout.amount.per === 'line' ? this.lineItems.add(bills) : bills;
      if (invoices.length > 0 && this.questions.isEmpty) yield invoices;
    }
  }

  summary(): ReadSummary {
    for (const total of this.leadingTotals) this.compare(total);
    const { layout, totalCount, unidentifiedCount } = this;
    return {
      problems: this.problems.sort((a, b) => a.line - b.line),
      problemCount: this.problemCount,
      layout: layout.name,
      match: layout.customer.match,
      amountBelongsToInvoice: layout.amount.per === 'invoice',
      amountIsBalance: layout.amount.mayBeBalance,
      dueDateProblem: this.facts.dueDateProblem(layout),
      ignored: this.ignored,
      notes: [
        ...describeLayout(layout),
        ...this.amounts.format.describe(),
        ...this.dates.describe(),
        ...this.facts.describe(),
        ...(unidentifiedCount > 0
          ? [
              `Naming no usable customer or invoice, so stopping no bill: ${plural(unidentifiedCount, 'settled row')}.`,
            ]
          : []),
        ...(totalCount > 0 ? [`Checked, and not billed: ${plural(totalCount, 'total row')}.`] : []),
      ],
    };
  }

  private widenLayout(batch: TableBatch): void {
    const wider = chooseLayout(batch, this.options, this.questions, this.layout.customer);
    const { reference } = this.layout.optional;
    if (
      wider.name !== this.layout.name ||
      wider.amount.column !== this.layout.amount.column ||
      (reference !== undefined && wider.optional.reference !== reference)
    ) {
      throw new Refusal(
        'Later records name their amount or reference differently from the first ones. ' +
          'Choose with --layout, or --amount-column and --reference-column.',
      );
    }
    this.layout = wider;
    this.checks = checksOfUnread(batch, wider, this.questions, this.shapes);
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
    const flaw = isDelimited && widthFlaw(row, layout);
    if ((this.isBelowTotal || (customer === '' && !flaw)) && isRemark(row, layout)) {
      if (this.titles.length < MAX_TITLES_KEPT) this.titles.push(...filledCells(row));
      return undefined;
    }
    if (flaw) return [flaw];
    return this.checkBill(asInItsSource(row, layout, isDelimited), customer || this.heading);
  }

  private checkBill(row: TableRow, customer: string): Outcome {
    const { layout } = this;
    this.isBelowTotal = false;
    const stated = this.amounts.readMoney(row, layout);
    const money = stated instanceof Flaw ? undefined : stated;
    const standing = readStanding(row, layout, (money?.amountMinor ?? 0) < 0, this.questions);
    const { isCredit, leftOut } = standing;
    const isUsedUp = isCredit && money?.amountMinor === 0 && !standing.flaw;
    const settled = standing.settled ?? (isUsedUp ? 'paid' : undefined);
    const reason = leftOut ?? settled;
    if (money) this.totals.add(customer, money, reason === undefined && !standing.flaw);
    if (reason !== undefined) {
      this.ignored[reason] = (this.ignored[reason] ?? 0) + 1;
      if (leftOut || !settled || standing.isOtherDocument) return undefined;
      return this.checkSettled(row, customer, settled, money, isCredit);
    }

    for (const check of this.checks) check(row, money);
    const subtracts = money && layout.amount.subtract.length > 0;
    const written = subtracts ? this.amounts.lessPaid(money, row, layout) : stated;
    const flaws = [customerFlaw(customer, layout.customer.match), standing.flaw].filter(
      (flaw) => !!flaw,
    );
    const details = readDetails(row, layout, flaws);
    if (written instanceof Flaw) return [written, ...flaws];
    const { currency } = written;
    const size = Math.abs(written.amountMinor);
    const amountMinor = isCredit ? -size : size;
    const problem =
      isCredit && details.reference === null
        ? `${formatMoney({ amountMinor, currency })} is negative; a credit note needs its own reference (see --reference-column)`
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
    const reference = textAt(row, layout.optional.reference);
    const flaw = referenceFlaw(reference);
    if (flaw) return isOverwritten(reference) ? [flaw] : undefined;
    if (isCredit && reference === '') return undefined;
    const currency = money?.currency ?? this.amounts.readCurrency(row, layout);
    if (customerFlaw(customer, layout.customer.match) || (reference === '' && !currency)) {
      this.unidentifiedCount += 1;
      return undefined;
    }
    const isDiscount = layout.amount.per === 'line' && money && money.amountMinor < 0;
    return {
      line: row.line,
      customer,
      amountMinor: money && (!isCredit || isDiscount) ? money.amountMinor : 0,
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
