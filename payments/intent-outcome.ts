import type Stripe from 'stripe';
import type { IntentOutcome } from '../billing/outcome.js';

const DEBIT_TYPE = /debit|bank_account/;

export function idOf(object: string | { id: string } | null | undefined): string | null {
  return typeof object === 'string' ? object : (object?.id ?? null);
}

/** What a PaymentIntent says, cut down to ids and codes: it also holds a secret and personal data. */
export function outcomeOfIntent(intent: Stripe.PaymentIntent, requestId?: string): IntentOutcome {
  const fact = { paymentIntent: intent.id, charge: idOf(intent.latest_charge), requestId };
  const error = intent.last_payment_error;
  switch (intent.status) {
    case 'succeeded':
      return { kind: 'succeeded', ...fact };
    case 'processing':
      return { kind: 'processing', ...fact };
    case 'canceled':
      return { kind: 'canceled', ...fact };
    case 'requires_action':
      return {
        kind: 'declined',
        decline: { code: 'authentication_required', isDebit: false },
        ...fact,
      };
    default:
      if (!error) return { kind: 'idle', ...fact };
      return {
        kind: 'declined',
        decline: {
          // Live mode can put `card_declined` in one field and the real cause in the other.
          code:
            error.code === 'authentication_required'
              ? error.code
              : (error.decline_code ?? error.code ?? 'generic_decline'),
          adviceCode: error.advice_code,
          networkAdviceCode: error.network_advice_code,
          paymentMethod: error.payment_method?.id,
          isDebit: DEBIT_TYPE.test(error.payment_method?.type ?? error.payment_method_type ?? ''),
        },
        ...fact,
      };
  }
}
