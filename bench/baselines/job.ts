// The work that every baseline does for a customer: two calls to Stripe, and three ledger writes.
import { getOneMessage, sendMessage } from 'execa';
import pg from 'pg';
import Stripe from 'stripe';
import { STRIPE_KEY, owedBy } from '../books.js';

export interface Job {
  bills: number;
  /** How many customers are billed at once. */
  width: number;
  stripeUrl: string;
  databaseUrl: string;
  temporalAddress?: string;
  folder: string;
}

export interface Bill {
  key: string;
  customer: string;
  amount: number;
  paymentMethod: string;
}

export const job = (await getOneMessage()) as Job;

const { hostname: host, port } = new URL(job.stripeUrl);
const stripe = new Stripe(STRIPE_KEY, { host, port, protocol: 'http', telemetry: false }).v1;
const ledger = new pg.Pool({ connectionString: job.databaseUrl, max: 20 });
await ledger.query(`CREATE TABLE bills (
  key text PRIMARY KEY, customer text NOT NULL, amount bigint NOT NULL,
  status text NOT NULL, payment_intent text, paid_at timestamptz)`);

/** Prepared, which billonce forgoes so as to work behind any pooler. */
const write = (name: string, text: string, values: unknown[]) =>
  ledger.query({ name, text, values });

export const steps = {
  async reserve({ key, customer, amount }: Bill) {
    const claim = `INSERT INTO bills VALUES ($1, $2, $3, 'pending') ON CONFLICT DO NOTHING`;
    await write('claim', claim, [key, customer, amount]);
    const { id } = await stripe.paymentIntents.create(
      { customer, amount, currency: 'usd', metadata: { key } },
      { idempotencyKey: `${key}:create` },
    );
    await write('store', 'UPDATE bills SET payment_intent = $2 WHERE key = $1', [key, id]);
    return id;
  },

  async charge({ key, paymentMethod }: Bill, paymentIntent: string) {
    const { status } = await stripe.paymentIntents.confirm(
      paymentIntent,
      { payment_method: paymentMethod, off_session: true },
      { idempotencyKey: `${key}:confirm` },
    );
    return status;
  },

  async confirm({ key }: Bill, status: string) {
    const record = 'UPDATE bills SET status = $2, paid_at = now() WHERE key = $1';
    await write('record', record, [key, status]);
  },
};

/** Looks the customers up, which is not timed, and reports the seconds until the last was paid. */
export async function timeBilling(billEveryone: (bills: Bill[]) => Promise<unknown>) {
  const bills: Bill[] = [];
  for await (const { id, invoice_settings } of stripe.customers.list({ limit: 100 })) {
    const amount = owedBy(Number(id.replace('cus_', '')));
    const paymentMethod = invoice_settings.default_payment_method as string;
    bills.push({ key: `monthly-${id}`, customer: id, amount, paymentMethod });
  }
  const startedAtMs = Date.now();
  await billEveryone(bills);
  const { rows } = await ledger.query('SELECT max(paid_at) AS at FROM bills');
  await sendMessage((rows[0].at.getTime() - startedAtMs) / 1000);
  await ledger.end();
}
