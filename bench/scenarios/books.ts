import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { books as readBooks } from '../../core/index.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { type Database, openDatabase } from '../../core/platform/database.js';
import { DAY_MS } from '../../core/platform/duration.js';
import { migrate } from '../../core/platform/migrations.js';
import { startSimulator } from '../../simulator/server.js';
import { shiftDate } from '../../test/support/shifted-date.js';
import { STRIPE_KEY } from '../books.js';
import { pretendToCollect } from '../collected-ledger.js';
import { type Bench, atMost, format, noted } from '../figure.js';
import { UNPACED } from '../installation.js';
import type { Lab } from '../lab.js';
import { makeBills, planMonth } from './plan.js';

const DAYS = 30;
const MOST_MB = 300;
/** `pretendToCollect` leaves this share of the bills paid. */
const PAID_SHARE = 0.92;

/** `books` on a month of 100,000 payments and of a million, with a payout each day. */
export async function books(bench: Bench) {
  const { sized, inLab, report } = bench;
  const few = await inLab((lab) => measure(bench, lab, sized(100_000)));
  const many = await inLab((lab) => measure(bench, lab, sized(1_000_000)));
  for (const [name, secondsAPayment] of many) {
    const change = 100 * (secondsAPayment / few.get(name) - 1);
    report(atMost(15, `Time a payment, large against small: ${name}`, change, '%'));
  }
}

async function measure({ report }: Bench, lab: Lab, payments: number) {
  const DATABASE_URL = await lab.postgres();
  const database = openDatabase(DATABASE_URL);
  lab.defer(() => database.end());
  await migrate(database, ledgerSchema);
  const { id, name } = await planMonth(lab, DATABASE_URL, Math.ceil(payments / PAID_SHARE), 1);
  await makeBills(database, name, id);
  await pretendToCollect(database, id);
  await database.query('VACUUM ANALYZE');
  const { url, control: stripe } = await accountWithPastMonth(lab, database, payments);

  const shared = {
    DATABASE_URL,
    BILLONCE_VAULT_TOKEN: randomUUID(),
    BILLONCE_VAULT_WORKER_TOKEN: randomUUID(),
    BILLONCE_STRIPE_RATE: String(UNPACED),
  };
  const upstream = { STRIPE_API_BASE: url, STRIPE_SECRET_KEY: STRIPE_KEY };
  const BILLONCE_VAULT_URL = await lab.service('vault', { ...shared, ...upstream });
  const environment = { ...shared, BILLONCE_VAULT_URL };
  const daysAgo = (days: number) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);
  const dates = { from: daysAgo(DAYS), to: daysAgo(0), timeZone: 'UTC' };
  const words = ['books', '--from', dates.from, '--to', dates.to, '--time-zone', 'UTC'];

  const secondsAPayment = new Map<string, number>();
  async function timed(title: string, ...flags: string[]) {
    const before = (await stripe.stats()).requests;
    const { seconds, peakMb } = await lab.command([...words, ...flags], environment);
    const calls = (await stripe.stats()).requests - before;
    secondsAPayment.set(title, seconds / payments);
    report(atMost(MOST_MB, `  ${title}: ${format(seconds, ' s', 1)}`, peakMb, ' MB'));
    if (calls > 0) report(noted('    Stripe calls', calls));
  }

  report({ measure: format(payments, ' payments'), value: '' });
  await timed('first copy');
  await timed('next copy');
  await timed('summary', '--no-refresh');
  const out = join(lab.folder, 'books');
  const exported = (title: string, ...flags: string[]) =>
    timed(title, '--no-refresh', '--out', out, ...flags);
  for (const kind of ['json', 'csv', 'html', 'hledger']) await exported(kind, '--format', kind);
  for (const table of ['cash-application', 'receivables'])
    await exported(table, '--format', 'csv', '--table', table);

  const { balances, lines, differences } = await readBooks({
    ...dates,
    refresh: false,
    environment,
  });
  const { closing, categories } = (await stripe.statement()).usd;
  const matched = lines.find(({ origin }) => origin === 'billonce')?.count;
  if (
    differences.length > 0 ||
    balances.usd.closing !== closing ||
    matched !== categories.charge.count
  ) {
    throw new Error("The books differ from the simulator's statement");
  }
  return secondsAPayment;
}

/** Pays the ledger's paid bills, evenly over the days up to yesterday. */
async function accountWithPastMonth(lab: Lab, database: Database, payments: number) {
  let daysAgo = DAYS;
  const restoreDate = shiftDate(() => -daysAgo * DAY_MS);
  try {
    const simulator = await startSimulator();
    lab.defer(simulator.close);
    for (let afterSeq = 0; daysAgo > 0; daysAgo--) {
      const { rows } = await database.query(
        `SELECT seq, amount_minor::int AS "amountMinor", payment_intent AS "paymentIntent"
         FROM billonce.bills WHERE status = 'paid' AND seq > $1 ORDER BY seq LIMIT $2`,
        [afterSeq, Math.ceil(payments / DAYS)],
      );
      for (const payment of rows) await simulator.control.chargeElsewhere(payment);
      await simulator.control.payOut();
      afterSeq = rows.at(-1)?.seq ?? afterSeq;
    }
    return simulator;
  } finally {
    restoreDate();
  }
}
