import { auditBooks, perSecond } from '../books.js';
import { type Bench, atLeast, atMost, noted } from '../figure.js';
import { Installation } from '../installation.js';

const LATENCY_MS = { min: 300, max: 1500 };
const HANGS = { kind: 'slow_reply', probability: 0.01, delayMs: 30_000 } as const;
const SECONDS = { steady: 180, hanging: 80, sustained: 1080 };

interface Trial {
  rate: number;
  kind: keyof typeof SECONDS;
  flags: string[];
}

/** How much of the set rate a run holds, at Stripe's live limits and at ten times those. */
export async function rate(bench: Bench) {
  for (const kind of ['steady', 'hanging'] as const) {
    for (const rate of [25, 250]) await hold(bench, { rate, kind, flags: ['--batched'] });
    if (!bench.isEmulated) await hold(bench, { rate: 25, kind, flags: [] });
  }
  if (bench.isEmulated) {
    bench.report({ measure: 'A child per customer', value: 'needs a native Temporal' });
  }
}

/** A search is trusted for 15 minutes, so a longer run must search again while it charges. */
export function sustained(bench: Bench) {
  return hold(bench, { rate: 250, kind: 'sustained', flags: ['--batched'] });
}

function hold({ sized, inLab, report }: Bench, { rate, kind, flags }: Trial) {
  const bills = sized(rate * SECONDS[kind]);
  const hanging = kind === 'hanging';
  // Two calls a bill need 1.8 × rate in flight, and the hanging ones 0.6 × rate more.
  const concurrency = rate * (hanging ? 3 : 2);
  const settings = { BILLONCE_STRIPE_CONCURRENCY: String(concurrency) };
  return inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate, settings });
    const { stripe } = billonce;
    const running = billonce.run(...flags);
    // Only the charges are measured here. `reads` times the lists.
    await billonce.untilApproved();
    const limits = { endpointPerSecond: rate, globalPerSecond: 4 * rate, concurrency };
    await stripe.configure({ latencyMs: LATENCY_MS, limits });
    if (hanging) {
      await stripe.addFault({ ...HANGS, operation: 'payment_intents.create' });
      await stripe.addFault({ ...HANGS, operation: 'payment_intents.confirm' });
    }
    await billonce.untilPaid(bills);
    await stripe.configure({ latencyMs: { min: 0, max: 0 } });
    const creates = await stripe.requests({ operation: 'payment_intents.create' });
    await running;

    const arrivalsMs = await auditBooks(stripe, bills);
    const lastStartedAtMs = hanging ? creates.at(-1).receivedAtMs : Infinity;
    const counted = arrivalsMs.filter((atMs) => atMs <= lastStartedAtMs);
    const underWay = counted.filter((atMs) => atMs >= counted[0] + 10_000);
    const held = perSecond(counted) / rate;
    const { requests, rateLimited } = await stripe.stats();
    const title = `${flags.length > 0 ? 'Batched' : 'Children'} at ${rate} a second`;
    report(
      hanging
        ? atLeast(90, `${title}, 1% of calls hanging`, 100 * held, '%', 1)
        : atLeast(97, title, 100 * held, '%', 1),
      noted('  from its tenth second on', (100 * perSecond(underWay)) / rate, '%', 1),
      atMost(0.5, '  answered 429', (100 * rateLimited) / requests, '%', 2),
      atMost(2.05, '  Stripe calls a bill', requests / bills, '', 3),
      noted('  bills', bills),
    );
  });
}
