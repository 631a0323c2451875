// Makes one plan, in a process of its own so that the peak memory is that plan's alone.
import { join } from 'node:path';
import { getOneMessage, sendMessage } from 'execa';
import type { Gateway } from '../core/stripe/gateway.js';
import { customerId } from './customer-ids.js';
import type { PlanJob } from './scenarios/plan.js';
import { memoryMb } from './usage.js';

/** An account with `count` customers and no payments. */
function madeUpStripe(count: number): Gateway {
  const customer = (index: number) => ({
    id: customerId(index),
    name: `Customer ${index} Ltd`,
    email: `accounts@customer${index}.example`,
    invoice_settings: { default_payment_method: `pm_1Qx7LmNp2eZvKYlo2C${index}` },
  });
  function* customers() {
    for (let first = 0; first < count; first += 100) {
      yield Array.from({ length: Math.min(100, count - first) }, (_, at) => customer(first + at));
    }
  }
  const none = { list: () => [] };
  const empty = { paymentIntents: none, charges: none, invoices: none, subscriptions: none };
  const stripe = { customers: { list: customers }, ...empty };
  return {
    // Only a plan of one row asks for a customer by id.
    read: () => Promise.resolve({ kind: 'ok', value: customer(0) }),
    async *longList(list: (v1: typeof stripe) => Iterable<unknown>) {
      yield* list(stripe);
    },
  } as unknown as Gateway;
}

const { databaseUrl, path, rows, build, ...name } = (await getOneMessage()) as PlanJob;
// As users run it. The loader of TypeScript adds a call to every closure that is made.
const { makePlan } = await import(join(build, 'core/plans/make-plan.js'));
const { openDatabase } = await import(join(build, 'core/platform/database.js'));
const database = openDatabase(databaseUrl);
const startedAtMs = performance.now();
const { id, toCharge, counts } = await makePlan(
  { database, gateway: madeUpStripe(rows), rate: 20 },
  { ...name, source: { kind: 'file', path }, options: {}, guards: {}, createdBy: 'bench' },
);
const seconds = (performance.now() - startedAtMs) / 1000;
await database.end();
if (toCharge.bills !== rows) throw new Error(`Planned ${JSON.stringify(counts)}`);
await sendMessage({ id, seconds, peakMb: memoryMb(process.pid) });
