import { type Status, wasPaid } from '../../core/domain/statuses.js';
import type { DeclineEntry, PaymentEntry, RefundEntry } from '../../simulator/control.js';
import { type Message, messageProblems } from './audit-messages.js';
import { type Customer, canPay } from './customers.js';
import { invoicesIn, sumsOf } from './invoices.js';

export const FINDING_KINDS = [
  'duplicate',
  'unapproved',
  'missed',
  'after revoke',
  'charged though skipped',
  'refunded twice',
  'refund unasked',
  'refund missed',
  'told twice',
  'wrong message',
  'ledger differs',
  'no convergence',
] as const;

export interface Finding {
  kind: (typeof FINDING_KINDS)[number];
  detail: string;
}

export interface LedgerBill {
  customer: string;
  status: Status;
  amountMinor: number;
  currency: string;
  paymentIntent: string | null;
  refundedMinor: number;
}

/** From when a revoke returned until the next approval began. */
export interface Revocation {
  fromMs: number;
  untilMs?: number;
}

export interface Evidence {
  customers: Customer[];
  revocations: Revocation[];
  payments: PaymentEntry[];
  refunds: RefundEntry[];
  declines: DeclineEntry[];
  messages: Message[];
  /** Only ever judged: it excuses nothing in Stripe's books. */
  ledger: LedgerBill[];
}

export type Problem = [Finding['kind'], string];

export function audit(evidence: Evidence): Finding[] {
  const { customers, revocations, payments, refunds, declines, messages, ledger } = evidence;
  const [paymentsOf, refundsOf, declinesOf, messagesOf, billsOf] = [
    byCustomer(payments),
    byCustomer(refunds.filter(({ status }) => status !== 'failed')),
    byCustomer(declines),
    byCustomer(messages),
    byCustomer(ledger),
  ];
  const known = new Map(customers.map((customer) => [customer.id, customer]));
  const everyone = new Set(
    [known, paymentsOf, messagesOf, billsOf].flatMap((by) => [...by.keys()]),
  );
  return [...everyone].flatMap((id) => {
    const paid = paymentsOf.get(id) ?? [];
    return [
      ...chargeProblems(known.get(id), paid, revocations),
      ...refundProblems(known.get(id)?.refundMinor, refundsOf.get(id) ?? []),
      ...messageProblems(known.get(id), messagesOf.get(id) ?? [], declinesOf.get(id) ?? [], {
        payments: paid,
        revocations,
      }),
      ...ledgerProblems(billsOf.get(id) ?? [], paid),
    ].map(([kind, detail]) => ({ kind, detail: `${id} ${detail}` }));
  });
}

function* chargeProblems(
  customer: Customer | undefined,
  payments: PaymentEntry[],
  revocations: Revocation[],
): Generator<Problem> {
  const invoices = customer?.invoices ?? [];
  for (const { amount, currency, receivedAtMs } of payments) {
    const charged = `was charged ${amount} ${currency} at ${new Date(receivedAtMs).toISOString()}`;
    const covers = ({ fromMs, untilMs = Infinity }) =>
      fromMs <= receivedAtMs && receivedAtMs < untilMs;
    const paidFor = invoicesIn(amount, invoices);
    const approved = customer?.currency === currency && sumsOf(paidFor, covers).includes(amount);
    if (!approved) yield ['unapproved', charged];
    if (revocations.some(covers)) yield ['after revoke', charged];
    if (paidFor.some(({ skippedAtMs }) => skippedAtMs)) yield ['charged though skipped', charged];
  }
  for (const invoice of invoices) {
    const name = invoice.reference || 'their row';
    const own = payments.filter(({ amount }) => invoicesIn(amount, [invoice]).length > 0);
    if (own.length > 1) yield ['duplicate', `was charged ${own.length} times for ${name}`];
    if (!canPay(customer) || customer.excused || invoice.excused) continue;
    if (!own.some(({ status }) => status === 'succeeded')) yield ['missed', `never paid ${name}`];
    else if (customer.givenUp) yield ['missed', `paid ${name} only thanks to a rerun`];
  }
}

function* refundProblems(
  askedMinor: number | undefined,
  refunds: RefundEntry[],
): Generator<Problem> {
  if (refunds.length > 1) yield ['refunded twice', `got ${refunds.length} refunds`];
  for (const { amount } of refunds) {
    if (amount !== askedMinor) yield ['refund unasked', `got ${amount}, not ${askedMinor ?? 0}`];
  }
  if (askedMinor && refunds.length === 0) yield ['refund missed', `never got ${askedMinor} back`];
}

function* ledgerProblems(bills: LedgerBill[], payments: PaymentEntry[]): Generator<Problem> {
  if (bills.length === 0) return yield ['ledger differs', 'has no bill in the ledger'];
  const recorded = bills
    .filter(({ status }) => wasPaid(status) || status === 'processing')
    .map(
      ({ status, paymentIntent, amountMinor, currency, refundedMinor }) =>
        `${status} ${paymentIntent} ${amountMinor} ${currency} less ${refundedMinor}`,
    );
  const real = payments.map((payment) => {
    const { paymentIntent, amount, currency, amountRefunded } = payment;
    return `${statusOf(payment)} ${paymentIntent} ${amount} ${currency} less ${amountRefunded}`;
  });
  const [inLedger, inStripe] = [recorded, real].map(
    (each) => each.sort().join(' and ') || 'unpaid',
  );
  if (inLedger === inStripe) return;
  yield ['ledger differs', `is ${inLedger} in the ledger, ${inStripe} in Stripe`];
}

function statusOf({ status, amount, amountRefunded }: PaymentEntry): Status {
  if (status === 'pending') return 'processing';
  return amountRefunded === amount ? 'refunded' : 'paid';
}

function byCustomer<Entry extends { customer: string | null }>(entries: Entry[]) {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) {
    groups.set(entry.customer, [...(groups.get(entry.customer) ?? []), entry]);
  }
  return groups;
}
