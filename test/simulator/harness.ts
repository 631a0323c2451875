import Stripe from 'stripe';
import { onTestFinished } from 'vitest';
import { type SimulatorOptions, startSimulator } from '../../simulator/server.js';

export const DAY_SECONDS = 86_400;

export function clientFor(url: string, key = 'sk_test_simulator') {
  const { hostname: host, port } = new URL(url);
  return new Stripe(key, { host, port, protocol: 'http', maxNetworkRetries: 0, telemetry: false });
}

/** The error of a call that must fail. */
export function refusal(call: Promise<unknown>): Promise<Stripe.errors.StripeError> {
  return call.then(
    () => Promise.reject(new Error('The call succeeded.')),
    (error) => error,
  );
}

/** A simulator for one test, with one customer, `cus_a`. */
export async function simulate(paymentMethod = 'pm_card_visa', options: SimulatorOptions = {}) {
  const { url, control, close } = await startSimulator(options);
  onTestFinished(close);
  await control.addCustomers([{ id: 'cus_a', paymentMethod }]);
  const stripe = clientFor(url);

  async function prepare(customer = 'cus_a', currency = 'usd') {
    const { invoice_settings } = (await stripe.customers.retrieve(customer)) as Stripe.Customer;
    const payment_method = invoice_settings.default_payment_method as string;
    const { id } = await stripe.paymentIntents.create({ amount: 1000, currency, customer });
    return {
      id,
      confirm: (idempotencyKey?: string) =>
        stripe.paymentIntents.confirm(
          id,
          { payment_method, off_session: true },
          { idempotencyKey },
        ),
      status: async () => (await stripe.paymentIntents.retrieve(id)).status,
    };
  }

  async function pay(customer?: string, currency?: string) {
    return (await prepare(customer, currency)).confirm();
  }

  /** For what the SDK cannot send, or would resend. */
  function post(path: string, body: string, headers = {}) {
    const form = { 'content-type': 'application/x-www-form-urlencoded' };
    const all = { authorization: 'Bearer sk_test_simulator', ...form, ...headers };
    return fetch(url + path, { method: 'POST', body, headers: all });
  }

  return { url, control, stripe, prepare, pay, post };
}
