import { formatMoney } from '../../core/domain/money.js';
import type { BillStory, MessageKind } from '../../core/index.js';
import type { Tone } from '../route.js';
import { REFUND_NAMES, explain, explainDecline } from '../runs/words.js';

/** A bill's timeline as support would tell it: what happened to the customer, and none of the steps. */

type Entry = BillStory['timeline'][number];
type Of<Kind> = Extract<Entry, { kind: Kind }>;

interface Telling {
  text: string;
  detail?: string | null;
  tone?: Tone;
}

export type Event = Telling & { at: Date };

const MESSAGES: Record<MessageKind, string> = {
  declined: 'that the payment was declined',
  needs_method: 'that a new payment method is needed',
  needs_authentication: 'that the bank wants the payment confirmed',
  final_notice: 'a final notice',
  expired_card: 'ahead of the bill that their card has expired',
  no_method: 'ahead of the bill that they have no payment method',
};

const RUN_EVENTS: Record<string, string> = {
  approved: 'Approved',
  'refunds requested': 'A refund of the whole run was approved',
  'refunds stopped': 'The run’s refunds were stopped',
};

const INTERVENTIONS: Record<string, string> = {
  retried: 'asked for another try',
  released: 'released the bill to be charged',
  skipped: 'asked to stop collecting it',
  'partly skipped': 'took some invoices off the bill',
  'given a link': 'made a payment link for the customer',
};

export function storyOf(bill: BillStory): Event[] {
  return bill.timeline.flatMap((entry) => {
    const told = tell(entry, bill);
    return told ? { ...told, at: entry.at } : [];
  });
}

function tell(entry: Entry, bill: BillStory): Telling | undefined {
  switch (entry.kind) {
    case 'planned':
      return { text: `Billed ${formatMoney(entry)}`, detail: `Planned by ${entry.actor}` };
    case 'run':
      return {
        text: `${RUN_EVENTS[entry.action] ?? `The whole run was ${entry.action}`} by ${entry.actor}`,
        detail: entry.reason,
      };
    case 'intervention':
      return {
        text: `${entry.actor} ${INTERVENTIONS[entry.action] ?? entry.action}`,
        detail: entry.reason,
      };
    case 'attempt':
      return tellAttempt(entry);
    case 'move':
      return tellMove(entry, bill);
    case 'refund':
      return tellRefund(entry, bill);
    case 'message':
      return tellMessage(entry);
  }
}

/** The move that follows an attempt tells of any other outcome. */
function tellAttempt({ outcome, reason }: Of<'attempt'>): Telling | undefined {
  if (outcome === null) return { text: 'A charge was sent to Stripe, which has not yet answered' };
  if (outcome !== 'declined') return undefined;
  return { text: `Declined${reason ? `: ${explainDecline(reason)}` : ''}`, tone: 'warning' };
}

function tellMove(
  { from, to, reason, reasonCode }: Of<'move'>,
  bill: BillStory,
): Telling | undefined {
  const detail = explain(reason, reasonCode);
  switch (to) {
    case 'pending':
    case 'unknown':
      return undefined;
    case 'retrying':
      // A debit fails days after its attempt. A card's decline has been told already.
      return from === 'processing'
        ? { text: 'The bank debit failed', detail, tone: 'warning' }
        : undefined;
    case 'processing':
      return { text: 'The bank has begun the payment, which can take some days' };
    case 'paid':
      if (from === 'disputed')
        return { text: 'The dispute ended, and the payment stands', tone: 'good' };
      if (from === 'refunded')
        return {
          text: 'The refund failed, so the customer has not had the money back',
          tone: 'bad',
        };
      return { text: `Paid ${formatMoney(bill)}`, detail, tone: 'good' };
    case 'needs_customer':
      return { text: 'Waiting for the customer', detail, tone: 'warning' };
    case 'held':
      return { text: 'Held for a person to look at', detail, tone: 'warning' };
    case 'failed':
      return { text: 'billonce stopped trying', detail, tone: 'bad' };
    case 'cancelled':
      return { text: 'Cancelled, and not charged', detail };
    case 'skipped':
      return { text: 'Skipped, and not charged', detail };
    case 'refunded':
      return { text: 'The whole payment has been refunded' };
    case 'disputed':
      return { text: 'The customer disputed the payment with their bank', detail, tone: 'bad' };
  }
}

function tellRefund(refund: Of<'refund'>, { currency }: BillStory): Telling {
  const { amountMinor, actor, reference, status, reason, detail } = refund;
  const money = formatMoney({ amountMinor, currency }) + (reference ? ` for ${reference}` : '');
  const standing = REFUND_NAMES[status]?.toLowerCase() ?? status;
  return {
    text: status === 'succeeded' ? `Refunded ${money}` : `Refund of ${money}: ${standing}`,
    detail: [`Approved by ${actor}`, reason, detail].filter(Boolean).join(' · '),
    tone: status === 'failed' ? 'bad' : undefined,
  };
}

function tellMessage({ template, status, address, hasLink }: Of<'message'>): Telling {
  const news = MESSAGES[template];
  if (status === 'sent') {
    return {
      text: `E-mailed the customer ${news}`,
      detail: `To ${address ?? 'their address'}${hasLink ? ', with a payment link' : ''}`,
    };
  }
  if (status === 'unknown')
    return {
      text: `May have e-mailed the customer ${news}`,
      detail: 'The mail server did not confirm it',
    };
  const why = {
    no_address: 'They have no e-mail address',
    refused: 'The mail server refused it',
    deferred: 'The mail server put it off',
  };
  return { text: `Could not e-mail the customer ${news}`, detail: why[status], tone: 'warning' };
}
