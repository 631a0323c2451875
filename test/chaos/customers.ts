import type { SimulatorControl } from '../../simulator/control.js';
import type { Dice } from './dice.js';
import { type Invoice, newInvoice } from './invoices.js';

/** What the harness asked of one customer. The audit trusts this and Stripe, nothing else. */
export interface Customer {
  id: string;
  kind: keyof typeof KINDS;
  currency: string;
  invoices: Invoice[];
  /** They may end unpaid, since Stripe was told to reject their bill. */
  excused?: boolean;
  /** The operator has changed, stopped or refunded one of their invoices. */
  isActedOn?: boolean;
  /** A bill was seen `failed` inside its collection window, which a later rerun would hide. */
  givenUp?: boolean;
  refundMinor?: number;
}

interface Kind {
  method: string;
  neverPays?: true;
  afterDecline?: (stripe: SimulatorControl, id: string) => Promise<void>;
}

const KINDS = {
  card: { method: 'pm_card_visa' },
  shortOfFunds: {
    method: 'pm_card_chargeDeclinedInsufficientFunds',
    afterDecline: (stripe, id) => stripe.setBehaviour(id, 'pm_card_visa'),
  },
  lostCard: { method: 'pm_card_chargeDeclinedLostCard', neverPays: true },
  debit: { method: 'pm_usBankAccount_success' },
  replacesCard: {
    method: 'pm_card_chargeDeclinedExpiredCard',
    afterDecline: (stripe, id) => stripe.setDefaultPaymentMethod(id, 'pm_card_visa'),
  },
  closedAccount: { method: 'pm_usBankAccount_accountClosed', neverPays: true },
  debitReturnedOnce: {
    method: 'pm_usBankAccount_insufficientFunds',
    afterDecline: (stripe, id) => stripe.setBehaviour(id, 'pm_usBankAccount_success'),
  },
} satisfies Record<string, Kind>;

const ODD_KINDS = Object.keys(KINDS).filter((kind) => kind !== 'card') as Customer['kind'][];
const ODD_SHARE = 0.04;
const CUSTOMERS_PER_CALL = 5000;

const traitsOf = ({ kind }: Customer): Kind => KINDS[kind];

export const canPay = (customer: Customer) => !traitsOf(customer).neverPays;

export function castCustomers(count: number, dice: Dice): Customer[] {
  const odd = Math.max(ODD_KINDS.length, count * ODD_SHARE);
  return Array.from({ length: count }, (_, index) => {
    const kind = index < odd ? ODD_KINDS[index % ODD_KINDS.length] : 'card';
    const references = dice.pick([[''], ['A'], ['A', 'B'], ['A', 'B', 'C']]);
    return {
      id: `cus_${index}`,
      kind,
      currency: kind === 'card' ? dice.pick(['usd', 'usd', 'eur', 'jpy']) : 'usd',
      invoices: references.map((letter, place) =>
        newInvoice(letter && `INV-${index}-${letter}`, place, dice),
      ),
    };
  });
}

export async function addToStripe(stripe: SimulatorControl, customers: Customer[]) {
  const seeds = customers.map((each) => ({
    id: each.id,
    email: `${each.id}@example.com`,
    paymentMethod: traitsOf(each).method,
  }));
  for (let from = 0; from < seeds.length; from += CUSTOMERS_PER_CALL) {
    await stripe.addCustomers(seeds.slice(from, from + CUSTOMERS_PER_CALL));
  }
}

export function asCsv(customers: Customer[], issueDate: string) {
  const rows = customers.flatMap(({ id, currency, invoices }) =>
    invoices.map(({ reference, approvals, isVoid }) =>
      [
        id,
        approvals.at(-1).amountMinor,
        currency,
        reference,
        issueDate,
        isVoid ? 'void' : 'open',
      ].join(),
    ),
  );
  return ['customer,amount_minor,currency,reference,issue_date,status', ...rows, ''].join('\n');
}

/** Each call lets those who have been declined since the last one find funds or a new card. */
export function answerDeclines(stripe: SimulatorControl, customers: Customer[]) {
  const waiting = new Map(customers.map((each) => [each.id, traitsOf(each).afterDecline]));
  return async () => {
    for (const { customer } of await stripe.declines()) {
      await waiting.get(customer)?.(stripe, customer);
      waiting.delete(customer);
    }
  };
}
