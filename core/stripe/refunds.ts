import type { VaultClient } from '../../vault/client.js';
import { REFUND_KEY_METADATA } from '../../vault/protocol.js';
import { type Refund, type Sending, refundGrantId } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import { errorFor } from './answer.js';
import type { Gateway } from './gateway.js';
import { idempotencyKey } from './idempotency-key.js';
import { asSeenRefund } from './reversals.js';

/** The one call that gives money back. */
export async function sendRefund(
  { gateway, vault }: { gateway: Gateway; vault: VaultClient },
  run: RunName,
  refund: Refund,
): Promise<Sending> {
  const grantId = refundGrantId(run);
  // Failures are counted from Stripe's list, so even a new ledger never replays a failed refund.
  const { earlierFailures, amountMinor, sendNumber } = refund;
  const key = idempotencyKey(refund.key, 'refund', earlierFailures, amountMinor, sendNumber);
  const parameters = {
    payment_intent: refund.paymentIntent,
    amount: amountMinor,
    metadata: {
      [REFUND_KEY_METADATA]: refund.key,
      billonce_series: run.series,
      billonce_period: run.period,
    },
  };
  const answer = await gateway.write({ grantId }, key, (stripe, options) =>
    stripe.refunds.create(parameters, options),
  );

  switch (answer.kind) {
    case 'ok':
      return { kind: 'made', seen: asSeenRefund(answer.value) };
    case 'rejected':
    case 'lost':
      return { kind: answer.kind, reason: answer.reason };
    case 'refused':
      if (answer.code !== 'not_in_grant') break;
      return { kind: 'unapproved', reason: answer.reason, neverSent: false };
    case 'blocked':
      if ((await vault.getGrant(grantId))?.open) break;
      return { kind: 'unapproved', reason: `${grantId} is closed`, neverSent: answer.neverSent };
    default:
  }
  return { kind: 'unknown', reason: errorFor(answer).message };
}
