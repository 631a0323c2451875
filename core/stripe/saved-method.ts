import { createHash } from 'node:crypto';
import type Stripe from 'stripe';
import type { SavedMethod } from '../domain/methods.js';

type Traits = Pick<SavedMethod, 'fingerprint' | 'cardVersion'>;

/** What tells one card or account from another. It travels through Temporal, hence the hash. */
export function traitsOf(method: Stripe.PaymentMethod): Traits {
  // Each type keeps its details under its own name.
  const details = method[method.type as keyof typeof method] as
    { fingerprint?: string | null } | undefined;
  const fingerprint = details?.fingerprint ?? undefined;
  if (!method.card) return { fingerprint };
  const version = JSON.stringify([fingerprint, method.card.exp_year, method.card.exp_month]);
  const cardVersion = createHash('sha256').update(version).digest('hex').slice(0, 16);
  return { fingerprint, cardVersion };
}

export function asSavedMethod(method: string | Stripe.PaymentMethod): SavedMethod {
  if (typeof method === 'string') return { id: method };
  const { id, card } = method;
  const cardExpiry = card && `${card.exp_year}-${String(card.exp_month).padStart(2, '0')}`;
  return { id, ...traitsOf(method), cardExpiry };
}
