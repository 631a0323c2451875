import type { Dice } from '../chaos/dice.js';
import { DAY_MS } from '../support/clock.js';

/** From this date, every 30th day is in the next month. */
const FIRST_DAY_MS = Date.parse('2027-03-02T09:00:00Z');
export const MONTH_DAYS = 30;
/** Each day's work starts a little later, so that what is due after whole days has fallen due. */
const DRIFT_MS = 5 * 60_000;

export const timeOf = (day: number) =>
  new Date(FIRST_DAY_MS + day * (DAY_MS + DRIFT_MS)).toISOString();

/**
 * Amounts are a multiple of this, plus a power of two that no other invoice of the customer has. A
 * payment's amount then says which invoices it is for, whatever billonce says of it.
 */
export const STEP_MINOR = 256;

/** An invoice, or with a negative amount a credit note. */
export interface Invoice {
  customer: string;
  currency: string;
  /** Every number and amount that it has had, the present one last. */
  references: string[];
  amountsMinor: number[];
  issuedOnDay: number;
  voided?: boolean;
  /** Paid outside Stripe. */
  transferredMinor?: number;
  /** How long the export goes on calling it open once it is paid. */
  lagDays?: number;
  paidOnDay?: number;
  /** Paid on the spot, and in no export. */
  isShopSale?: boolean;
  /** Its customer never has the money. */
  uncollectible?: boolean;
}

export const referenceOf = (invoice: Invoice) => invoice.references.at(-1);
export const owedFor = (invoice: Invoice) => (invoice.voided ? 0 : invoice.amountsMinor.at(-1));

/** The business's own record of what it is owed. billonce sees only its exports. */
export class Books {
  readonly invoices: Invoice[] = [];
  today = 0;

  constructor(
    private readonly dice: Dice,
    private readonly exportsIssueDates: boolean,
  ) {}

  of(customer: string) {
    return this.invoices.filter((invoice) => invoice.customer === customer);
  }

  /** `steps` is its size, in `STEP_MINOR`. */
  issue(customer: string, { steps = this.dice.between(12, 30), ...terms } = {}) {
    const invoice: Invoice = {
      customer,
      currency: 'usd',
      references: [`INV-${1001 + this.invoices.length}`],
      amountsMinor: [steps * STEP_MINOR + 2 ** this.of(customer).length],
      issuedOnDay: this.today,
      ...terms,
    };
    this.invoices.push(invoice);
    return invoice;
  }

  correct(invoice: Invoice, steps: number) {
    invoice.amountsMinor.push(owedFor(invoice) + steps * STEP_MINOR);
    invoice.paidOnDay = undefined;
  }

  /** Where a reference recurs, it means the latest invoice. */
  find(customer: string, reference: string) {
    return this.of(customer).findLast(({ references }) => references.includes(reference));
  }

  notePayments(paidMinor: Map<Invoice, number>) {
    for (const [invoice, paid] of paidMinor) {
      if (paid === owedFor(invoice)) invoice.paidOnDay ??= this.today;
    }
  }

  /** This month's invoices, and the older ones that the export takes to be open. */
  export() {
    return this.invoices
      .filter(({ isShopSale }) => !isShopSale)
      .filter((invoice) => this.#isOfThisMonth(invoice) || this.#status(invoice) === 'open')
      .map((invoice) => ({
        customer: invoice.customer,
        reference: referenceOf(invoice),
        amount: (invoice.amountsMinor.at(-1) / 100).toFixed(2),
        currency: invoice.currency,
        status: this.#status(invoice),
        ...(this.exportsIssueDates && { issue_date: timeOf(invoice.issuedOnDay).slice(0, 10) }),
      }));
  }

  get hasCorrections() {
    return this.invoices.some((each) => this.#isOfThisMonth(each) && each.amountsMinor.length > 1);
  }

  #isOfThisMonth({ issuedOnDay }: Invoice) {
    return issuedOnDay >= this.today - (this.today % MONTH_DAYS);
  }

  #status({ voided, paidOnDay = Infinity, lagDays = 0 }: Invoice) {
    if (voided) return 'void';
    return paidOnDay + lagDays <= this.today ? 'paid' : 'open';
  }
}
