import { currencyRules } from '../../domain/currencies.js';
import { type Money, majorUnits } from '../../domain/money.js';
import type { Reason } from '../../domain/reasons.js';
import type { Link } from '../../recovery/link.js';
import type { Draft, NamedBill } from './rules.js';

export interface Addressing {
  /** The sender's name, or else their address. */
  sender: string;
  name: string | null;
  /** Stripe's `preferred_locales`. */
  locales: string[];
  link: Link | null;
}

/** All that a template can say. docs/month-end/dunning.md lists it. */
export function variablesOf(draft: Draft, { sender, name, locales, link }: Addressing): object {
  const locale = locales.find(isKnownLocale) ?? 'en';
  const date = (at: Date): string =>
    at.toLocaleDateString(locale, { dateStyle: 'long', timeZone: 'UTC' });
  const bills = draft.bills.map((bill) => ({
    key: bill.key,
    series: bill.series,
    period: bill.period,
    amount: localMoney(bill, locale),
    invoices: invoicesOf(bill, locale),
    need: bill.need,
    reason: shownReason(bill.reason),
    next_try: bill.need === 'retry' ? date(bill.dueAt) : null,
    deadline: date(bill.collectUntil),
    uses_link: bill.usesLink && link !== null,
  }));
  return {
    sender: oneLine(sender),
    customer: { id: draft.customer, name: oneLine(name) },
    locale,
    bills,
    link: link?.url ?? null,
    link_expires: link && date(link.expiresAt),
  };
}

function invoicesOf({ details, currency }: NamedBill, locale: string): object[] {
  // A bill of release 0.1.0 kept only its references.
  const invoices: { reference?: string; description?: string; amountMinor?: number }[] =
    details.invoices ?? details.references?.map((reference) => ({ reference })) ?? [];
  return invoices.map(({ reference, description, amountMinor }) => ({
    reference: oneLine(reference),
    description: oneLine(description),
    amount: amountMinor === undefined ? null : localMoney({ amountMinor, currency }, locale),
  }));
}

/** Any other code could tell a thief what the bank knows, so no template ever sees it. */
function shownReason(reason: Reason | null): string {
  if (reason === null || typeof reason === 'string') return 'declined';
  if (['no_method', 'several_methods', 'methods_unreadable'].includes(reason.code))
    return 'no_method';
  const code = 'declineCode' in reason ? reason.declineCode : '';
  return ['insufficient_funds', 'expired_card'].includes(code) ? code : 'declined';
}

function localMoney(money: Money, locale: string): string {
  // Stripe's decimals, so that nothing is rounded where the locale's data has fewer.
  const { exponent } = currencyRules(money.currency);
  return new Intl.NumberFormat(locale, {
    style: 'currency',
    currency: money.currency,
    minimumFractionDigits: exponent,
    maximumFractionDigits: exponent,
  }).format(majorUnits(money) as `${number}`);
}

export function isKnownLocale(locale: string): boolean {
  try {
    return Intl.NumberFormat.supportedLocalesOf(locale).length > 0;
  } catch {
    return false;
  }
}

/** A name or a description cannot start a line of its own, or reorder the text around it. */
function oneLine(text: string | null | undefined): string | null {
  const line = text?.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, ' ').trim() ?? '';
  return line === '' ? null : line;
}
