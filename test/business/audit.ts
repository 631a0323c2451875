import type { PaymentEntry } from '../../simulator/control.js';
import type { Finding } from '../chaos/audit.js';
import { type Invoice, owedFor, referenceOf } from './books.js';

type Payment = Pick<PaymentEntry, 'charge' | 'customer' | 'currency' | 'amount' | 'amountRefunded'>;
type Shares = [Invoice, number][];

export interface Attribution {
  /** For each invoice, less what was refunded. */
  paidMinor: Map<Invoice, number>;
  /** Payments that no set of the customer's invoices adds up to. */
  unexplained: Payment[];
}

/** Works out what each payment in the simulator's books was for, from its amount alone. */
export function attribute(invoices: Invoice[], payments: Payment[]): Attribution {
  const paidMinor = new Map(invoices.map((invoice) => [invoice, invoice.transferredMinor ?? 0]));
  const add = (invoice: Invoice, minor: number) =>
    paidMinor.set(invoice, paidMinor.get(invoice) + minor);
  const excess = (invoice: Invoice, more = 0) =>
    Math.max(0, Math.abs(paidMinor.get(invoice) + more) - Math.abs(owedFor(invoice)));
  const excessOf = (shares: Shares) => shares.reduce((sum, share) => sum + excess(...share), 0);

  const unexplained = [];
  for (const payment of payments) {
    const theirs = invoices.filter(
      ({ customer, currency }) => customer === payment.customer && currency === payment.currency,
    );
    // Invoices of one flat price are told apart by which is still unpaid.
    const [shares] = waysToPay(theirs, payment.amount).sort((a, b) => excessOf(a) - excessOf(b));
    if (shares === undefined) {
      unexplained.push(payment);
      continue;
    }
    for (const share of shares) add(...share);
    const [refunded] = shares.find(([invoice]) => excess(invoice) > 0) ?? shares[0];
    add(refunded, -payment.amountRefunded);
  }
  return { paidMinor, unexplained };
}

/** A payment may hold any amount that an invoice has had, or the rise from its first. */
function waysToPay([invoice, ...others]: Invoice[], amountMinor: number): Shares[] {
  if (invoice === undefined) return amountMinor === 0 ? [[]] : [];
  const { amountsMinor } = invoice;
  const rises = amountsMinor.map((each) => each - amountsMinor[0]).filter((rise) => rise > 0);
  const including = [...amountsMinor, ...rises].flatMap((share) =>
    waysToPay(others, amountMinor - share).map((rest): Shares => [[invoice, share], ...rest]),
  );
  return [...including, ...waysToPay(others, amountMinor)];
}

/** What must hold at every moment. An invoice that was lowered may still await its refund. */
export function auditSoFar({ paidMinor, unexplained }: Attribution): Finding[] {
  const mostOf = ({ voided, amountsMinor }: Invoice) =>
    voided ? 0 : Math.max(...amountsMinor.map(Math.abs));
  return [
    ...unexplained.map(({ charge, customer, amount }): Finding => ({
      kind: 'unapproved',
      detail: `${charge} took ${amount} from ${customer}, which no invoices add up to`,
    })),
    ...[...paidMinor]
      .filter(([invoice, paid]) => Math.abs(paid) > mostOf(invoice))
      .map(([invoice, paid]) => finding('duplicate', invoice, paid)),
  ];
}

/** In the end, only a customer who cannot pay still owes, and billonce shows why. */
export function auditTheEnd({ paidMinor }: Attribution, inSight: Set<Invoice>): Finding[] {
  return [...paidMinor].flatMap(([invoice, paid]) => {
    if (paid === owedFor(invoice)) return [];
    if (paid > owedFor(invoice)) return finding('duplicate', invoice, paid);
    if (!inSight.has(invoice)) return finding('missed', invoice, paid, ', and it is out of sight');
    return invoice.uncollectible ? [] : finding('missed', invoice, paid);
  });
}

function finding(kind: Finding['kind'], invoice: Invoice, paid: number, more = ''): Finding {
  const { customer } = invoice;
  const detail = `${customer} paid ${paid} of ${owedFor(invoice)} for ${referenceOf(invoice)}${more}`;
  return { kind, detail };
}
