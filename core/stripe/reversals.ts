import type Stripe from 'stripe';
import { REFUND_KEY_METADATA } from '../../vault/protocol.js';
import type { SeenRefund } from '../domain/refund.js';
import type { Reversals } from '../domain/reversals.js';
import type { Gateway } from './gateway.js';

/** A dispute with any other status and no balance transaction is about to withdraw the money. */
const WITHDRAWS_NO_MORE = /^(warning_|won$|prevented$)/;

/** The status alone does not tell: `prevented` also covers a resolution, which repays the cardholder. */
export function takesMoney({ status, balance_transactions: moves }: Stripe.Dispute): boolean {
  if (moves.length === 0) return !WITHDRAWS_NO_MORE.test(status);
  // A change in the rate of exchange can leave a little missing after a win.
  if (status === 'won' && moves.some(({ amount }) => amount > 0)) return false;
  return sumOf(moves) < 0;
}

async function listRefunds(gateway: Gateway, paymentIntent: string): Promise<Stripe.Refund[]> {
  return all(
    gateway.pages((stripe, paging) =>
      stripe.refunds.list({ payment_intent: paymentIntent, ...paging }),
    ),
  );
}

export function isLiveRefund({ status }: Stripe.Refund): boolean {
  return status !== 'failed' && status !== 'canceled';
}

export function asSeenRefund(refund: Stripe.Refund): SeenRefund {
  const live = isLiveRefund(refund);
  return {
    id: refund.id,
    key: refund.metadata?.[REFUND_KEY_METADATA] ?? null,
    amountMinor: refund.amount,
    createdAtMs: refund.created * 1000,
    status: !live ? 'failed' : refund.status === 'succeeded' ? 'succeeded' : 'pending',
    failure: live ? null : `Stripe could not make it (${refund.failure_reason ?? 'unknown'})`,
  };
}

export async function readReversals(gateway: Gateway, paymentIntent: string): Promise<Reversals> {
  const [refunds, disputes] = await Promise.all([
    listRefunds(gateway, paymentIntent),
    all(
      gateway.pages((stripe, paging) =>
        stripe.disputes.list({ payment_intent: paymentIntent, ...paging }),
      ),
    ),
  ]);
  const live = refunds.filter(isLiveRefund);
  return {
    refundedMinor: sumOf(live),
    refundedOutsideMinor: sumOf(live.filter(({ metadata }) => !metadata?.[REFUND_KEY_METADATA])),
    dispute: disputes.find(takesMoney)?.reason ?? null,
    refunds: refunds.map(asSeenRefund),
  };
}

function sumOf(items: { amount: number }[]): number {
  return items.reduce((sum, { amount }) => sum + amount, 0);
}

async function all<Item>(pages: AsyncIterable<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...page);
  return items;
}
