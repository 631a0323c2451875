import type { RunName } from '../../domain/run.js';
import type { OpenBill } from './open-bills.js';
import type { NextLook } from './queue.js';

export const MESSAGE_KINDS = [
  'declined',
  'needs_method',
  'needs_authentication',
  'final_notice',
  'expired_card',
  'no_method',
] as const;

export type MessageKind = (typeof MESSAGE_KINDS)[number];

export interface NamedBill extends Pick<
  OpenBill,
  | 'key'
  | 'series'
  | 'period'
  | 'amountMinor'
  | 'currency'
  | 'details'
  | 'reason'
  | 'dueAt'
  | 'collectUntil'
> {
  need: NonNullable<OpenBill['need']>;
  paymentMethod: string | null;
  /** Whether saving a payment method could get it paid. */
  usesLink: boolean;
  /** What the customer has yet to hear of it. These are stored, so their form never changes. */
  news: string[];
}

/** What a message is to say. Its run is the one that it counts against. */
export interface Draft extends RunName {
  kind: MessageKind;
  customer: string;
  /** None ahead of a run. */
  bills: NamedBill[];
  /** Such as `2027-01`. */
  cardExpiry?: string | null;
}

/** The first try, the default schedule's four retries, and one new card. The final notice is extra. */
const MAX_MESSAGES_PER_BILL = 6;
const FINAL = 'final_notice';

/** The most pressing first. */
const KIND_BY_NEED = [
  ['authentication', 'needs_authentication'],
  ['payment_method', 'needs_method'],
  ['retry', 'declined'],
] as const;

/** One message for all of a customer's open bills, if there is news of any. */
export function draftFor(customer: string, open: OpenBill[]): Draft | NextLook {
  const active = open.filter(({ isActive }) => isActive);
  if (active.some(({ isBusy }) => isBusy)) return { soon: true };

  const bills = active.flatMap(named);
  const fresh = bills.filter(({ news }) => news.length > 0);
  for (const [need, kind] of KIND_BY_NEED) {
    const first = fresh.find((bill) => bill.need === need);
    if (first === undefined) continue;
    const isFinal = fresh.some(({ news }) => news.includes(FINAL));
    const { series, period } = first;
    return { kind: isFinal ? FINAL : kind, customer, series, period, bills };
  }

  if (active.length < open.length) return { soon: true };
  const times = open.flatMap((bill) => (bill.isFinalNoticeDue ? [] : [bill.finalNoticeAt]));
  return { at: times.sort((a, b) => a.getTime() - b.getTime())[0] ?? null };
}

function named(bill: OpenBill): NamedBill[] {
  const { need, declined, amountMinor, currency, told } = bill;
  if (need === null) return [];
  // A bank that wants each payment authenticated will want that for the next card too.
  const linkIsFutile = need === 'authentication' && bill.linkHasFailed;
  const usesLink = bill.details.paymentMethod === undefined && !linkIsFutile;

  const method = linkIsFutile ? [] : [declined?.paymentMethod, declined?.cardVersion];
  const tries = need === 'retry' ? [declined?.times] : [];
  const state = [need, amountMinor, currency, ...method, ...tries].join(':');
  const news = [
    ...(bill.messages < MAX_MESSAGES_PER_BILL ? [state] : []),
    ...(bill.isFinalNoticeDue ? [FINAL] : []),
  ].filter((item) => !told.includes(item));
  return [{ ...bill, need, paymentMethod: declined?.paymentMethod ?? null, usesLink, news }];
}

export function wantsLink({ bills }: Draft): boolean {
  return bills.length === 0 || bills.some(({ usesLink }) => usesLink);
}
