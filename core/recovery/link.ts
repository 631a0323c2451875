import { LINK_LIFE_DAYS } from '../../vault/protocol.js';
import type { Context } from '../context.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { errorFor } from '../stripe/answer.js';
import { createPortalSession } from '../stripe/portal.js';

export interface Link {
  /** A credential: whoever has it can change the customer's payment method. Never store or log it. */
  url: string;
  /** It opens directly for five minutes, and until this time after the customer verifies their e-mail. */
  expiresAt: Date;
}

/**
 * Throws a `Refusal` if Stripe will make no link for this customer, `Blocked` if the key may make
 * none at all, and `NoAnswer` if asking again may help.
 */
export async function createLink({ gateway }: Context, customer: string): Promise<Link> {
  const expiresAt = new Date(Date.now() + LINK_LIFE_DAYS * DAY_MS);
  const answer = await createPortalSession(gateway, customer, expiresAt);
  if (answer.kind === 'ok') return { url: answer.value.url, expiresAt };
  if (answer.kind !== 'rejected') throw errorFor(answer);
  throw new Refusal(`Stripe made no link for ${customer}: ${answer.reason}`);
}
