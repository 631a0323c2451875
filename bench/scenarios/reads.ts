import { listCustomers } from '../../core/stripe/customers.js';
import { type Bench, atLeast, atMost, format, noted } from '../figure.js';
import { Installation, RUN } from '../installation.js';
import type { Lab } from '../lab.js';

const RATE = 20;
const STRIPE = {
  latencyMs: { min: 1000, max: 1000 },
  limits: { endpointPerSecond: 25, globalPerSecond: 100 },
};
const PER_STEP = 20;
const YEAR_S = 365 * 86_400;

/** The seconds from one twenty customers to the next, by the share that has signed up. */
const SPREADS = {
  even: (_share, steps) => (3 * YEAR_S) / steps,
  'most in one import': (share, steps) => (share < 0.7 ? 1 : (6 * YEAR_S) / steps),
} satisfies Record<string, (share: number, steps: number) => number>;

async function start(lab: Lab, bills: number, gapOf: (share: number, steps: number) => number) {
  const billonce = await Installation.start(lab, { bills, customers: 0, rate: RATE });
  const { stripe } = billonce;
  for (let first = 0; first < bills; first += PER_STEP) {
    const length = Math.min(PER_STEP, bills - first);
    await stripe.addCustomers(Array.from({ length }, (_, at) => ({ id: `cus_${first + at}` })));
    await stripe.advanceClock(Math.ceil(gapOf(first / bills, bills / PER_STEP)));
  }
  await stripe.configure(STRIPE);
  return billonce;
}

/** Long lists, at Stripe's live limits and a second a page. */
export async function reads({ sized, inLab, report }: Bench) {
  for (const [spread, gapOf] of Object.entries(SPREADS)) {
    const count = sized(100_000);
    await inLab(async (lab) => {
      const { connections, stripe } = await start(lab, count, gapOf);
      const gateway = await connections.gateway();
      const ids = new Set<string>();
      const startedAtMs = performance.now();
      for await (const page of listCustomers(gateway, { withMethods: true })) {
        for (const { id } of page) ids.add(id);
      }
      const seconds = (performance.now() - startedAtMs) / 1000;
      if (ids.size !== count) throw new Error(`Listed ${ids.size} of ${count} customers`);
      const calls = (await stripe.stats()).requestsByOperation['customers.list'];
      report(
        atLeast(80, `${format(count)} customers, ${spread}`, count / seconds / RATE, '%', 1),
        atMost(1.3, '  calls a full page', calls / (count / 100), '', 2),
        noted('  time', seconds, ' s', 1),
      );
    });
  }
  await inLab(async (lab) => {
    const count = sized(10_000);
    const billonce = await start(lab, count, SPREADS.even);
    const { seconds } = await billonce.command('plan', billonce.file, '--period', RUN.period);
    report(atMost(12, `A plan of ${format(count)}`, seconds, ' s', 1));
  });
}
