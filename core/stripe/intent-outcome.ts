import type Stripe from 'stripe';
import type { Decline } from '../domain/declines.js';
import type { IntentOutcome } from '../domain/outcome.js';
import { WHOLE_BILL, skipMarkOf } from './metadata.js';
import { traitsOf } from './saved-method.js';

type PaymentError = Stripe.PaymentIntent.LastPaymentError;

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
      return { kind: 'succeeded', ...fact, chargedAtMs: createdAtMs(intent.latest_charge) };
    case 'processing':
      return { kind: 'processing', ...fact };
    case 'canceled': {
      const mark = skipMarkOf(intent);
      return {
        kind: 'canceled',
        ...fact,
        ...(mark && { skipped: mark === WHOLE_BILL ? 'all' : 'some' }),
      };
    }
    case 'requires_action':
      return {
        kind: 'declined',
        decline: { code: 'authentication_required', isDebit: false },
        ...fact,
      };
    default:
      if (!error) return { kind: 'idle', ...fact };
      return { kind: 'declined', decline: declineOf(error), ...fact };
  }
}

function createdAtMs(charge: Stripe.PaymentIntent['latest_charge']): number | undefined {
  return typeof charge === 'object' && charge !== null ? charge.created * 1000 : undefined;
}

function declineOf(error: PaymentError): Decline {
  const { payment_method: method, source } = error;
  return {
    code: causeOf(error),
    adviceCode: error.advice_code,
    networkAdviceCode: error.network_advice_code,
    paymentMethod: method?.id,
    isDebit: DEBIT_TYPE.test(method?.type ?? error.payment_method_type ?? source?.object ?? ''),
    brand: method?.card?.brand,
    ...(method && traitsOf(method)),
  };
}

/** Either field can hold the real cause while the other holds a general one. */
function causeOf({ code, decline_code: declineCode }: PaymentError): string {
  if (code === 'authentication_required') return code;
  const general = ['generic_decline', 'card_declined'];
  const specific = [declineCode, code].find((each) => each && !general.includes(each));
  return specific ?? declineCode ?? code ?? 'generic_decline';
}
