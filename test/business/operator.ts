import type { Books, Invoice } from './books.js';
import type { Office } from './office.js';

const BEING_COLLECTED = ['pending', 'unknown', 'processing', 'retrying', 'needs_customer'];
const UNPAID = [...BEING_COLLECTED, 'held', 'failed', 'cancelled'];

const referencesOn = (bill) => bill.details.references ?? [];
const runOf = ({ series, period }) => ({ series, period });

/** Answers billonce's questions truthfully from the books, with the documented commands. */
export class Operator {
  /** The installations that are in use. */
  offices: Office[] = [];

  constructor(
    private readonly books: Books,
    private readonly note: (command: string, detail: string) => void,
  ) {}

  async skipTransferred(invoice: Invoice) {
    for (const { office, bill } of await this.#billsOf(invoice)) {
      if (UNPAID.includes(bill.status)) await this.#skip(office, bill, [invoice]);
    }
  }

  /** Answers one hold for each customer who has any, and says whether there was one to answer. */
  async answerHolds(office: Office) {
    const customers = new Set<string>();
    for (const run of await office.runs()) {
      if (!run.counts.held) continue;
      for (const { customer } of await office.report(run, ['held'])) customers.add(customer);
    }
    let answered = false;
    for (const customer of customers) {
      for (const bill of await office.show(customer)) {
        if (bill.status !== 'held' || !(await this.#answer(office, bill))) continue;
        answered = true;
        break;
      }
    }
    return answered;
  }

  /** Whether an installation shows the invoice as unpaid, and says why. */
  async isInSight(invoice: Invoice) {
    const bills = await this.#billsOf(invoice);
    return bills.some(({ bill }) => UNPAID.includes(bill.status) && bill.reason);
  }

  async #answer(office: Office, bill) {
    const { customer, setAside } = bill;
    const references = referencesOn(bill);
    const invoices = references.map((reference) => this.books.find(customer, reference));
    const notOwed = invoices.filter(({ voided, paidOnDay }) => voided || paidOnDay !== undefined);
    if (notOwed.length > 0) return this.#skip(office, bill, notOwed);

    const elsewhere = [];
    for (const invoice of invoices) {
      const bills = await this.#billsOf(invoice);
      if (bills.some((each) => BEING_COLLECTED.includes(each.bill.status))) elsewhere.push(invoice);
    }
    // A rejected row is then the same debt. A held bill can wait to see how the other one ends.
    if (elsewhere.length > 0) return setAside && this.#skip(office, bill, elsewhere);

    this.note(setAside ? 'reopen' : 'release', `${customer} ${references} (${bill.reason})`);
    if (setAside) await office.reopen(references, { ...runOf(bill), customer });
    else await office.release(runOf(bill), references);
    return true;
  }

  async #skip(office: Office, bill, invoices: Invoice[]) {
    const references = referencesOn(bill).filter((reference) =>
      invoices.some((invoice) => invoice.references.includes(reference)),
    );
    this.note('skip', `${bill.customer} ${references} (${bill.reason})`);
    await office.skip(runOf(bill), references, { only: bill.setAside ? 'set-aside' : 'bill' });
    return true;
  }

  async #billsOf(invoice: Invoice) {
    const found = [];
    for (const office of this.offices) {
      for (const bill of await office.show(invoice.customer)) {
        const isOn = referencesOn(bill).some((each) => invoice.references.includes(each));
        if (isOn) found.push({ office, bill });
      }
    }
    return found;
  }
}
