import { messageOf } from '../core/platform/errors.js';
import { ApiError } from './api-error.js';
import type { Upstream } from './upstream.js';

const ACCOUNT_ID = /\bacct_\w+/;

/** Asks Stripe whose key this is, until it has said so once. Concurrent callers share a request. */
export function accountFinder(upstream: Upstream, keyFingerprint: string): () => Promise<string> {
  let account: Promise<string> | undefined;
  return () =>
    (account ??= askStripe(upstream, keyFingerprint).catch((error: unknown) => {
      account = undefined;
      throw error;
    }));
}

async function askStripe(upstream: Upstream, keyFingerprint: string): Promise<string> {
  const delivery = await upstream.read('/v1/account');
  if (delivery.result !== 'answered') {
    const cause = delivery.result === 'unreachable' ? messageOf(delivery.error) : 'no answer came';
    throw new ApiError('stripe_unavailable', `The vault cannot reach Stripe: ${cause}.`);
  }
  const { status, body } = delivery.answer;
  if (status === 401) {
    throw new ApiError(
      'stripe_key_rejected',
      "Stripe rejected the vault's STRIPE_SECRET_KEY. Set a valid key and restart the vault.",
    );
  }
  // A restricted key may seldom read the account, but Stripe's refusal names it.
  if (status === 403 || status === 404) {
    return ACCOUNT_ID.exec(body.toString())?.[0] ?? `key:${keyFingerprint}`;
  }
  const id = status === 200 ? idIn(body) : undefined;
  if (typeof id === 'string') return id;
  throw new ApiError('stripe_unavailable', `Stripe did not name the account (status ${status}).`);
}

function idIn(body: Buffer): unknown {
  try {
    return (JSON.parse(body.toString()) as { id?: unknown }).id;
  } catch {
    return undefined;
  }
}
