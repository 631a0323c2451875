import Stripe from 'stripe';

/** The simulator as another tool, or someone in the Dashboard, reaches it: with no vault between. */
export function directStripe({ stripeUrl }) {
  const { hostname: host, port } = new URL(stripeUrl);
  return new Stripe('sk_test_elsewhere', { host, port, protocol: 'http', telemetry: false }).v1;
}
