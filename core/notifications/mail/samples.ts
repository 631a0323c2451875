import { DAY_MS } from '../../platform/duration.js';
import type { Draft, MessageKind, NamedBill } from './rules.js';
import { variablesOf } from './variables.js';

export interface SampleOptions {
  sender?: string;
  locale?: string;
  /** False for a customer who has no name, and whom the link cannot help. */
  isFull?: boolean;
}

const NEEDS: Record<MessageKind, NamedBill['need'][]> = {
  declined: ['retry'],
  needs_method: ['payment_method'],
  needs_authentication: ['authentication'],
  final_notice: ['payment_method', 'retry', 'authentication'],
  expired_card: [],
  no_method: [],
};

/** Made-up variables, to preview and check a template with. */
export function sampleOf(
  kind: MessageKind,
  { sender = 'Example Ltd', locale = 'en', isFull = true }: SampleOptions,
): object {
  const inDays = (days: number): Date => new Date(Date.now() + days * DAY_MS);
  const run = { series: 'monthly', period: new Date().toISOString().slice(0, 7) };
  const bills = NEEDS[kind].map((need, index): NamedBill => {
    const [reference, amountMinor] = [`INV-${1001 + index}`, 125_000];
    return {
      ...run,
      key: `example${index}`,
      amountMinor,
      currency: 'usd',
      details: isFull
        ? { invoices: [{ hash: '', reference, description: 'Hosting', amountMinor }] }
        : {},
      reason: { code: 'declined', declineCode: isFull ? 'insufficient_funds' : 'generic_decline' },
      need,
      dueAt: inDays(1),
      collectUntil: inDays(3),
      paymentMethod: null,
      usesLink: isFull,
      news: [],
    };
  });
  const draft: Draft = { ...run, kind, customer: 'cus_example', bills };
  const link = { url: 'https://example.com/link', expiresAt: inDays(30) };
  return variablesOf(draft, {
    sender,
    locales: [locale],
    name: isFull ? 'Example Customer' : null,
    link: isFull ? link : null,
  });
}
