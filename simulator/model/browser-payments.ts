// What a customer's browser can do with a PaymentIntent's client secret, and no API key.
import type { Account } from './account.js';
import { throwIfDeclined } from './charges.js';
import { invalid } from './errors.js';
import { attempt, checkOpen, confirm, fail } from './payment-intents.js';
import type { PaymentIntent } from './records.js';
import { AUTHENTICATION_FAILED } from './test-methods.js';

export function clientSecretOf(intent: PaymentIntent): string {
  return `${intent.id}_secret_simulated`;
}

function intentOf(account: Account, clientSecret: string): PaymentIntent {
  const intent = account.intents.find(clientSecret.split('_secret_')[0] ?? '');
  if (intent && clientSecretOf(intent) === clientSecret) return intent;
  throw invalid('The client secret matches no PaymentIntent.', { param: 'client_secret' });
}

export function confirmInBrowser(
  account: Account,
  clientSecret: string,
  method: string,
): PaymentIntent {
  const how = { payment_method: method, return_url: account.url };
  return confirm(account, intentOf(account, clientSecret), how);
}

export function answerChallenge(
  account: Account,
  clientSecret: string,
  passes: boolean,
): PaymentIntent {
  const intent = intentOf(account, clientSecret);
  checkOpen(intent, 'authenticate');
  if (intent.status !== 'requires_action') throw invalid('This challenge has been superseded.');
  const method = account.methods.get(intent.paymentMethod ?? '');
  const answered = passes
    ? attempt(account, intent, method, method.behaviour.decline)
    : fail(account, intent, { decline: AUTHENTICATION_FAILED, method, charge: null });
  throwIfDeclined(answered.lastFailure, answered);
  return answered;
}
