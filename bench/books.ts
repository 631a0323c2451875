import type { SimulatorControl } from '../simulator/control.js';

export const STRIPE_KEY = 'sk_test_benchmark';
const PAGE = 20_000;

/** What the simulator's customer of this number owes, in cents. */
export const owedBy = (index: number) => 1000 + (index % 49_000);

/**
 * Throws unless, by the simulator's books, customers 0 to `count - 1` each paid what they owe once,
 * and nobody paid anything else. Gives the times at which the charges arrived, in order.
 */
export async function auditBooks(stripe: SimulatorControl, count: number) {
  const arrivalsMs = await auditPayments(stripe, count);
  if (arrivalsMs.length !== count) throw new Error(`${count - arrivalsMs.length} bills are unpaid`);
  return arrivalsMs;
}

/** The same for a run that was stopped, which may leave bills unpaid. */
export async function auditPayments(stripe: SimulatorControl, count: number) {
  const hasPaid = new Uint8Array(count);
  const arrivalsMs: number[] = [];
  for (;;) {
    const page = await stripe.payments({ offset: arrivalsMs.length, limit: PAGE });
    if (page.length === 0) return arrivalsMs.sort((a, b) => a - b);
    for (const { customer, amount, currency, receivedAtMs } of page) {
      const index = Number(customer.replace('cus_', ''));
      if (hasPaid[index] !== 0 || amount !== owedBy(index) || currency !== 'usd') {
        throw new Error(`${customer} was wrongly charged ${amount} ${currency}`);
      }
      hasPaid[index] = 1;
      arrivalsMs.push(receivedAtMs);
    }
  }
}

export function perSecond(arrivalsMs: number[]) {
  return (1000 * (arrivalsMs.length - 1)) / (arrivalsMs.at(-1) - arrivalsMs[0]);
}
