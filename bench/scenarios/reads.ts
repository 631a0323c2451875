import { copyNewTransactions } from '../../core/accounting/copy-transactions.js';
import { readEvents } from '../../core/reconciliation/read-events.js';
import { lookBackStartMs, searchStripe } from '../../core/reconciliation/search-stripe.js';
import { listCustomers } from '../../core/stripe/customers.js';
import type { SimulatorControl } from '../../simulator/control.js';
import { type Bench, atLeast, atMost, format, noted } from '../figure.js';
import { Installation, RUN } from '../installation.js';

const RATE = 20;
const STRIPE = {
  latencyMs: { min: 1000, max: 1000 },
  limits: { endpointPerSecond: 25, globalPerSecond: 100 },
};
/** The worker's own poller would read the same events. */
const SETTINGS = { BILLONCE_POLL_INTERVAL: '24h' };
const PER_STEP = 20;
const STEPS_PER_CALL = 100;
const DAY_S = 86_400;
const YEAR_S = 365 * DAY_S;

type Call = Parameters<SimulatorControl['inOrder']>[0][number];
/** The seconds from one twenty objects to the next, by the share that has been made. */
type Spread = (share: number, steps: number) => number;

const evenOver =
  (seconds: number): Spread =>
  (_share, steps) =>
    seconds / steps;
const mostInOneImport: Spread = (share, steps) =>
  share > 0.1 && share < 0.8 ? 1 : YEAR_S / (share + 0.02) / steps;
/** Three runs at twenty a second, with a twentieth of the payments in the weeks between. */
const monthlyRuns: Spread = (share, steps) => ((share * 3) % 1 < 0.95 ? 1 : (1800 * DAY_S) / steps);

const customer = (index: number): Call => ['addCustomers', [{ id: `cus_${index}` }]];

async function fill(
  stripe: SimulatorControl,
  count: number,
  spread: Spread,
  make: (index: number) => Call,
) {
  const calls: Call[] = [];
  for (let made = 1; made <= count; made++) {
    calls.push(make(made - 1));
    if (made % PER_STEP === 0) calls.push(['advanceClock', spread(made / count, count / PER_STEP)]);
    if (made % (PER_STEP * STEPS_PER_CALL) === 0) await stripe.inOrder(calls.splice(0));
  }
  await stripe.inOrder(calls);
}

/** Long lists, at Stripe's live limits and a second a page. */
export async function reads({ sized, inLab, report }: Bench) {
  await inLab(async (lab) => {
    const count = sized(10_000);
    const billonce = await Installation.start(lab, { bills: count, customers: 0, rate: RATE });
    await fill(billonce.stripe, count, evenOver(3 * YEAR_S), customer);
    await billonce.stripe.configure(STRIPE);
    const { seconds } = await billonce.command('plan', billonce.file, '--period', RUN.period);
    report(atMost(12, `A plan of ${format(count)}`, seconds, ' s', 1));
  });

  await inLab(async (lab) => {
    const count = sized(100_000);
    const billonce = await Installation.start(lab, { bills: 1, rate: RATE, settings: SETTINGS });
    const { stripe, connections } = billonce;
    const context = await connections.context();
    const { database, gateway } = context;
    const poll = () =>
      readEvents({ ...context, wake: async () => {}, stopping: new AbortController().signal });
    const rowsIn = async (table: string) =>
      (await billonce.query(`SELECT count(*)::integer FROM billonce.${table}`))[0].count;

    /** `read` gives how many objects it found. */
    async function measure(name: string, operation: string, read: () => Promise<number>) {
      const callsSoFar = async () => (await stripe.stats()).requestsByOperation[operation] ?? 0;
      const [before, startedAtMs] = [await callsSoFar(), performance.now()];
      const found = await read();
      const seconds = (performance.now() - startedAtMs) / 1000;
      if (found !== count) throw new Error(`Read ${found} of ${count} ${name}`);
      report(
        atLeast(80, `${format(count)} ${name}`, count / seconds / RATE, '%', 1),
        atMost(1.3, '  calls a full page', ((await callsSoFar()) - before) / (count / 100), '', 2),
        noted('  time', seconds, ' s', 1),
      );
    }

    // Each of these events bears on the run's one bill, so the ledger keeps them all.
    const newCard = (): Call => ['attachPaymentMethod', 'cus_0', 'pm_card_visa'];
    await billonce.approve();
    await stripe.inOrder([newCard()]);
    await poll();
    await stripe.configure(STRIPE);
    await fill(stripe, count, evenOver(20 * DAY_S), newCard);
    await measure('events after an outage, even', 'events.list', async () => {
      await poll();
      return (await rowsIn('notices')) - 1;
    });

    await fill(stripe, count, monthlyRuns, () => ['chargeElsewhere', { amountMinor: 1000 }]);
    await measure('payments, in monthly runs', 'charges.list', async () => {
      let found = 0;
      const onRead = (_kind: string, more: number) => void (found += more);
      await searchStripe(database, gateway, lookBackStartMs(RUN.period), { onRead });
      return found;
    });
    await measure('balance transactions, the same', 'balance_transactions.list', async () => {
      await copyNewTransactions({ database, gateway, onPage() {} });
      return rowsIn('balance_transactions');
    });

    await fill(stripe, count, mostInOneImport, customer);
    await measure('customers, growing, most in one import', 'customers.list', async () => {
      const ids = new Set<string>();
      for await (const page of listCustomers(gateway, { withMethods: true })) {
        for (const { id } of page) ids.add(id);
      }
      return ids.size;
    });
  });
}
