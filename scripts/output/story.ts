import { formatMoney } from '../../core/domain/money.js';
import type { BillStory } from '../../core/index.js';
import { formatTime } from './format.js';
import { print } from './terminal.js';

export function printStory(bills: BillStory[]): void {
  for (const [index, bill] of bills.entries()) {
    const { customer, series, period, status } = bill;
    if (index > 0) print();
    print(`${customer}, ${series} ${period}: ${formatMoney(bill)}, ${status}`, 'bold');
    for (const [name, value] of [...invoicesOf(bill), ...Object.entries(factsOf(bill))]) {
      if (value) print(`  ${name.padEnd(19)}  ${value}`);
    }
    print();
    for (const entry of bill.timeline) {
      const [first, ...rest] = describe(entry, bill);
      print(`  ${formatTime(entry.at)}  ${first ?? ''}`);
      for (const line of rest) print(`${' '.repeat(25)}${line}`);
    }
  }
  print();
  print('Times are in UTC.');
}

/** None for a bill of release 0.1.0, whose invoices have no amounts of their own. */
function invoicesOf({ details, invoices, currency }: BillStory): [name: string, value: string][] {
  if (details.invoices === undefined) return [];
  const money = (amountMinor: number): string => formatMoney({ amountMinor, currency });
  return invoices.map((invoice) => {
    const { reference, amountMinor, totalMinor, taxMinor, issuedOn, dueOn, refundedMinor } =
      invoice;
    const facts = [
      money(amountMinor) + (totalMinor === undefined ? '' : ` of ${money(totalMinor)}`),
      taxMinor !== undefined && `tax ${money(taxMinor)}`,
      issuedOn && `issued ${issuedOn}`,
      dueOn && `due ${dueOn}`,
      refundedMinor > 0 && `refunded ${money(refundedMinor)}`,
      invoice.description,
    ];
    const name = amountMinor < 0 ? 'Credit note' : 'Invoice';
    return [name, `${reference ?? '(no reference)'}: ${facts.filter(Boolean).join(', ')}`];
  });
}

function factsOf(bill: BillStory): Record<string, string | false | null | undefined> {
  const { details, closing, dueAt, currency, refundedMinor, status, paymentIntent } = bill;
  const isGroup = details.invoices === undefined;
  const awaitsAuthentication =
    status === 'needs_customer' && bill.reasonCode === 'needs_authentication';
  return {
    Reason: bill.reason,
    Rejected: bill.setAside && 'this row is counted, but never charged',
    'About to be':
      closing && (closing.terms ? `corrected to ${formatMoney(closing.terms)}` : closing.status),
    Reference: isGroup && details.references?.join(', '),
    Description: isGroup && details.description,
    'Paid at': bill.paidAt && formatTime(bill.paidAt),
    PaymentIntent: paymentIntent,
    Authentication:
      awaitsAuthentication &&
      paymentIntent &&
      `have your app confirm ${paymentIntent} with the customer present, by the library's paymentsToAuthenticate; make no new payment`,
    Charge: bill.charge,
    'Cancelled intents': bill.canceledIntents.join(', '),
    Refunded: refundedMinor > 0 && formatMoney({ amountMinor: refundedMinor, currency }),
    [status === 'retrying' ? 'Next try' : 'Next look']: dueAt && formatTime(dueAt),
    Key: bill.key,
  };
}

const MESSAGE_STATUSES = {
  sent: 'sent',
  unknown: 'may or may not have been sent, and will not be again',
  deferred: 'put off by the mail server',
  refused: 'not sent',
  no_address: 'not sent: the customer has no e-mail address in Stripe',
};

const because = (reason: string | null): string => (reason ? `: ${reason}` : '');
const listed = (ids: (string | null)[]): string => ids.filter(Boolean).join(', ');

function describe(
  entry: BillStory['timeline'][number],
  { customer, currency }: BillStory,
): string[] {
  switch (entry.kind) {
    case 'planned': {
      const lines = `${entry.lines.length === 1 ? 'line' : 'lines'} ${entry.lines.join(', ')}`;
      const label = entry.label === customer ? '' : `, as "${entry.label}"`;
      return [
        `planned by ${entry.actor}: ${formatMoney(entry)}`,
        `${lines} of ${entry.source}${label}`,
      ];
    }
    case 'run': {
      const subject = entry.planId === null ? 'run' : `plan ${entry.planId}`;
      return [`${subject} ${entry.action} by ${entry.actor}${because(entry.reason)}`];
    }
    case 'attempt':
      return [
        `attempt ${entry.number}, ${entry.outcome ?? 'no answer yet'}${because(entry.reason)}`,
        listed([entry.paymentIntent, entry.paymentMethod, entry.charge, entry.requestId]),
      ];
    case 'move':
      // A bill is unknown while its charge is in flight, and keeps its last reason meanwhile.
      return [`${entry.from} -> ${entry.to}${entry.to === 'unknown' ? '' : because(entry.reason)}`];
    case 'intervention':
      return [`${entry.action} by ${entry.actor}${because(entry.reason)}`];
    case 'message':
      return [
        `e-mail (${entry.template}${entry.hasLink ? ', with a link' : ''})${entry.address ? ` to ${entry.address}` : ''}`,
        MESSAGE_STATUSES[entry.status] + because(entry.detail),
      ];
    case 'refund': {
      const amount = formatMoney({ amountMinor: entry.amountMinor, currency });
      return [
        `refund of ${amount}${entry.reference ? ` on ${entry.reference}` : ''} asked for by ${entry.actor}${because(entry.reason)}`,
        listed([entry.status + because(entry.detail), entry.stripeRefund]),
      ];
    }
  }
}
