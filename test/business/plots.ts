import type Stripe from 'stripe';
import type { SimulatorControl } from '../../simulator/control.js';
import type { Dice } from '../chaos/dice.js';
import { type Books, type Invoice, MONTH_DAYS, owedFor, referenceOf } from './books.js';
import type { Operator } from './operator.js';

export const MONTHS = 3;

const GOOD = 'pm_card_visa';
const NO_FUNDS = 'pm_card_chargeDeclinedInsufficientFunds';
const STOLEN = 'pm_card_chargeDeclinedStolenCard';
/** Long enough for the next month's export to call a paid invoice open. */
const LONG_LAG_DAYS = 40;

/** What a plot works with. Days count from the first of the month that the dice chose. */
export interface Stage {
  customer: string;
  books: Books;
  dice: Dice;
  stripe: SimulatorControl;
  /** Stripe as another biller, or a payment link, reaches it. */
  outside: Stripe['v1'];
  operator: Operator;
  /** Schedules something for the start of that day, before its export. */
  onDay: (day: number, action: () => unknown) => void;
}

/** Issues the customer's invoice of each month, and gives a plot's tools for the one it is set in. */
function monthly(stage: Stage, { month = stage.dice.between(0, MONTHS - 1), terms } = {}) {
  const { customer, books, stripe, onDay } = stage;
  const invoices: Invoice[] = [];
  for (let each = 0; each < MONTHS; each++) {
    onDay(each * MONTH_DAYS, () => invoices.push(books.issue(customer, terms?.(invoices))));
  }
  const on = (day: number, action: (invoice: Invoice) => unknown) =>
    onDay(month * MONTH_DAYS + day, () => action(invoices[month]));
  /** The first try is declined, and the card works again from that day. */
  function declineUntil(day: number) {
    on(0, () => stripe.setBehaviour(customer, NO_FUNDS));
    on(day, () => stripe.setBehaviour(customer, GOOD));
  }
  return { on, declineUntil };
}

const termsOf = (invoice: Invoice) => ({
  customer: invoice.customer,
  amount: owedFor(invoice),
  currency: invoice.currency,
});

function payByIntent({ outside }: Stage, invoice: Invoice, description?: string) {
  const how = { payment_method: GOOD, confirm: true, off_session: true };
  return outside.paymentIntents.create({ ...termsOf(invoice), ...how, description });
}

/**
 * What happens to one customer over the three months. Exports are billed on days 0, 2 and 14, and a
 * decline is retried on days 1, 4, 9 and 16. Nothing happens that billonce could not have been told.
 */
export const PLOTS = {
  steady: (stage) => void monthly(stage),
  flat_price(stage) {
    monthly(stage, { terms: ([first]) => first && { amountsMinor: [owedFor(first)] } });
  },
  lagging_export(stage) {
    monthly(stage, { terms: () => ({ lagDays: LONG_LAG_DAYS }) });
  },
  purchase_order(stage) {
    monthly(stage, { terms: () => ({ references: [`PO-${stage.customer}`] }) });
  },
  bank_debit(stage) {
    const { on } = monthly(stage, { month: 0 });
    on(0, () => stage.stripe.setDefaultPaymentMethod(stage.customer, 'pm_usBankAccount_success'));
  },

  pays_late: (stage) => monthly(stage).declineUntil(stage.dice.pick([3, 9, 16])),
  pays_next_month: (stage) => monthly(stage, { month: stage.dice.between(0, 1) }).declineUntil(22),
  never_pays(stage) {
    const { on } = monthly(stage, { month: 0, terms: () => ({ uncollectible: true }) });
    on(0, () => stage.stripe.setBehaviour(stage.customer, NO_FUNDS));
  },

  transfer_in_export(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => (invoice.transferredMinor = owedFor(invoice)));
  },
  transfer_told_by_operator(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => {
      Object.assign(invoice, { transferredMinor: owedFor(invoice), lagDays: LONG_LAG_DAYS });
      return stage.operator.skipTransferred(invoice);
    });
  },
  pays_by_link(stage) {
    const { customer, stripe } = stage;
    const { on } = monthly(stage);
    on(0, () => stripe.setDefaultPaymentMethod(customer, STOLEN));
    on(3, async (invoice) => {
      invoice.lagDays = LONG_LAG_DAYS;
      await payByIntent(stage, invoice);
      await stripe.setDefaultPaymentMethod(customer, GOOD);
    });
  },
  buys_in_shop_at_same_price(stage) {
    const { customer, books, onDay } = stage;
    for (let month = 0; month < MONTHS; month++) {
      onDay(month * MONTH_DAYS, () =>
        payByIntent(stage, books.issue(customer, { isShopSale: true })),
      );
    }
    monthly(stage, { terms: () => ({ amountsMinor: [owedFor(books.of(customer).at(-1))] }) });
  },
  old_biller_charges(stage) {
    monthly(stage, { month: 0 }).on(0, (invoice) => {
      invoice.lagDays = LONG_LAG_DAYS;
      return stage.outside.charges.create(termsOf(invoice));
    });
  },
  old_biller_names_each(stage) {
    monthly(stage, { month: 0 }).on(0, async (invoice) => {
      for (const each of [invoice, stage.books.issue(stage.customer)]) {
        each.lagDays = LONG_LAG_DAYS;
        await payByIntent(stage, each, `Invoice ${referenceOf(each)}`);
      }
      stage.books.issue(stage.customer);
    });
  },

  raised_after_payment: (stage) =>
    monthly(stage).on(2, (invoice) => stage.books.correct(invoice, 4)),
  lowered_after_payment: (stage) =>
    monthly(stage).on(2, (invoice) => stage.books.correct(invoice, -5)),
  corrected_while_declined(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => stage.books.correct(invoice, stage.dice.pick([-3, 3])));
  },
  voided(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => (invoice.voided = true));
  },
  voided_and_reissued(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => {
      invoice.voided = true;
      stage.books.issue(stage.customer);
    });
  },
  renumbered(stage) {
    const { on, declineUntil } = monthly(stage);
    declineUntil(3);
    on(2, (invoice) => invoice.references.push(`${referenceOf(invoice)}R`));
  },

  further_invoice: (stage) => monthly(stage).on(14, () => stage.books.issue(stage.customer)),
  two_currencies: (stage) =>
    monthly(stage).on(0, () => stage.books.issue(stage.customer, { currency: 'eur' })),
  credit_note(stage) {
    const terms = { steps: -4, lagDays: stage.dice.pick([0, LONG_LAG_DAYS]) };
    monthly(stage).on(0, () => stage.books.issue(stage.customer, terms));
  },
  below_minimum(stage) {
    const { on } = monthly(stage, { month: stage.dice.between(0, 1) });
    on(14, () => stage.books.issue(stage.customer, { steps: 0 }));
  },
} satisfies Record<string, (stage: Stage) => unknown>;
