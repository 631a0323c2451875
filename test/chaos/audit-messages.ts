import type { DeclineEntry } from '../../simulator/control.js';
import { REDIRECT } from '../support/mailbox.js';
import type { Evidence, Problem } from './audit.js';
import type { Customer } from './customers.js';
import { type Invoice, invoicesIn, sumsOf } from './invoices.js';

export interface Message {
  customer: string;
  recipients: string[];
  messageId: string;
  /** Its subject and body, less the link, which is new each time. */
  text: string;
  writtenAtMs: number;
}

/** A message is decided a moment before it is written, and nothing can recall it meanwhile. */
const DECIDING_MS = 5000;

export function asMessage({ to, recipients, messageId, subject, text, link, headers }): Message {
  return {
    customer: to.split('@')[0],
    recipients,
    messageId,
    text: `${subject}\n${text.replace(link, '')}`,
    writtenAtMs: headers.get('date').getTime(),
  };
}

/** Judges one customer's messages by Stripe's books and what the operator was told. */
export function* messageProblems(
  customer: Customer | undefined,
  messages: Message[],
  declines: DeclineEntry[],
  { payments, revocations }: Pick<Evidence, 'payments' | 'revocations'>,
): Generator<Problem> {
  for (const [index, { messageId, text, recipients, writtenAtMs }] of messages.entries()) {
    const earlier = messages.slice(0, index);
    // Two declines on one day read alike.
    const isRepeated =
      earlier.some((message) => message.messageId === messageId) ||
      earlier.filter((message) => message.text === text).length >= Math.max(declines.length, 1);
    if (isRepeated) yield ['told twice', `got ${messageId}, which says nothing new`];

    const decidedAtMs = writtenAtMs - DECIDING_MS;
    const invoices = customer ? invoicesToldOf(text, customer) : [];
    const wrongs = {
      'though never declined': declines.length === 0,
      'after paying': payments.some(
        ({ amount, receivedAtMs }) =>
          receivedAtMs < decidedAtMs && invoicesIn(amount, invoices).length > 0,
      ),
      'after a skip': invoices.some(({ skippedAtMs }) => skippedAtMs < decidedAtMs),
      'while revoked': revocations.some(
        ({ fromMs, untilMs = Infinity }) => fromMs < decidedAtMs && writtenAtMs + 1000 < untilMs,
      ),
      'with no approved amount': invoices.length === 0,
      'that says why the card is gone': /\b(lost|stolen)/i.test(text),
      'at their own address, with a test key': recipients.join() !== REDIRECT,
    };
    for (const [how, isSo] of Object.entries(wrongs))
      if (isSo) yield ['wrong message', `got ${messageId} ${how}`];
  }
}

/** The most invoices whose sum the message gives. */
function invoicesToldOf(text: string, { invoices, currency }: Customer): Invoice[] {
  const subsets = invoices.reduce(
    (sets, invoice) => sets.flatMap((set) => [[...set, invoice], set]),
    [[]] as Invoice[][],
  );
  const figures = text.replaceAll(',', '').match(/\d+(\.\d+)?/g) ?? [];
  const isTold = (set: Invoice[]) =>
    sumsOf(set).some((sum) => figures.includes(inMajorUnits(sum, currency)));
  return subsets.sort((a, b) => b.length - a.length).find(isTold) ?? [];
}

const inMajorUnits = (amountMinor: number, currency: string) =>
  currency === 'jpy' ? `${amountMinor}` : (amountMinor / 100).toFixed(2);
