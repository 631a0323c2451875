import type { SimulatorControl } from '../../simulator/control.js';

/** Saved payment methods, by Stripe's test ids. Everyone else in the file has a good card. */
const METHODS: Record<string, string> = {
  cus_Birch: 'pm_card_visa_chargeDeclinedInsufficientFunds',
  cus_Fir: 'pm_card_chargeDeclinedExpiredCard',
  cus_Larch: 'pm_card_authenticationRequired',
  cus_Oak: 'pm_usBankAccount_processing',
};

export const LOSES_REPLY = ['cus_Ash', 'cus_Pine'];
/** The worker is killed while Stripe's answer about this customer is on its way. */
export const KILLED_DURING = 'cus_Juniper';
/** Follows the link in billonce's message, and saves a good card. */
export const SAVES_A_CARD = 'cus_Fir';

export function addressOf(customer: string): string {
  return `${customer.replace('cus_', '').toLowerCase()}@example.com`;
}

export async function setTheStage(stripe: SimulatorControl, customers: string[]): Promise<void> {
  await stripe.addCustomers(
    customers.map((id) => ({ id, email: addressOf(id), paymentMethod: METHODS[id] })),
  );
  // Stripe takes days over these. The bank debit stays pending.
  await stripe.configure({
    pendingSeconds: 0,
    reconcileSeconds: 0,
    payoutSeconds: 0,
    pricing: { conversions: { jpy: { to: 'usd', rate: 0.64 } } },
  });
  const operation = 'payment_intents.confirm';
  for (const customer of LOSES_REPLY) {
    await stripe.addFault({ kind: 'drop_reply', operation, customer });
  }
  await stripe.addFault({ kind: 'hold_reply', operation, customer: KILLED_DURING });
}
