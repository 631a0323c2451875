// A stand-in for Stripe.js, with only `confirmCardPayment`. A dialog plays the bank's challenge.
import { render } from '../api/render.js';
import { type Reply, jsonReply } from '../http/reply.js';
import type { Account } from '../model/account.js';
import { answerChallenge, confirmInBrowser } from '../model/browser-payments.js';
import { ApiError } from '../model/errors.js';

export const STRIPE_JS_PATH = '/stripe.js';

const SCRIPT = `{
  const address = document.currentScript.src;
  const send = async (form) =>
    (await fetch(address, { method: 'POST', body: new URLSearchParams(form) })).json();
  window.Stripe = () => ({
    async confirmCardPayment(client_secret, { payment_method }) {
      const result = await send({ client_secret, payment_method });
      if (result.paymentIntent?.status !== 'requires_action') return result;
      return send({ client_secret, passes: confirm('Simulated bank: approve this payment?') });
    },
  });
}`;

export function stripeJs(account: Account, form: URLSearchParams): Reply {
  const clientSecret = form.get('client_secret');
  if (clientSecret === null) {
    return { status: 200, headers: { 'Content-Type': 'text/javascript' }, body: SCRIPT };
  }
  const reply = jsonReply(200, resultOf(account, clientSecret, form));
  reply.headers['Access-Control-Allow-Origin'] = '*';
  return reply;
}

function resultOf(account: Account, clientSecret: string, form: URLSearchParams): object {
  const method = form.get('payment_method');
  try {
    const intent = method
      ? confirmInBrowser(account, clientSecret, method)
      : answerChallenge(account, clientSecret, form.get('passes') === 'true');
    return { paymentIntent: render(intent, false) };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return render(error.failure, false);
  }
}
