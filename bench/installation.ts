import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Connections } from '../core/connections.js';
import { findRun } from '../core/ledger/runs.js';
import { approvePlan } from '../core/plans/approve.js';
import { type Environment, readSettings } from '../core/platform/settings.js';
import { ensureSearchAttributes } from '../core/runs/search-attributes.js';
import { poll } from '../embedded/poll.js';
import type { SimulatorControl } from '../simulator/control.js';
import { directStripe } from '../test/support/direct-stripe.js';
import { STRIPE_KEY, owedBy } from './books.js';
import type { Lab } from './lab.js';

export const RUN = { series: 'monthly', period: new Date().toISOString().slice(0, 7) };
/** A rate that nothing here reaches. */
export const UNPACED = 100_000;

const LOOK_EVERY_MS = 250;
const PATIENCE_MS = 3 * 3_600_000;

interface Topology {
  bills: number;
  /** By default, one for each bill. */
  customers?: number;
  rate: number;
  /** Pairs of a worker and its own vault. */
  pairs?: number;
  settings?: Environment;
}

/** billonce as it is deployed: a ledger, Temporal, vaults and workers, driven by its command line. */
export class Installation {
  private constructor(
    readonly lab: Lab,
    readonly stripe: SimulatorControl,
    readonly stripeUrl: string,
    readonly connections: Connections,
    readonly file: string,
  ) {}

  static async start(lab: Lab, { bills, customers = bills, rate, pairs = 1, settings }: Topology) {
    const [stripe, DATABASE_URL] = [await lab.simulator(customers), await lab.postgres()];
    const shared = {
      DATABASE_URL,
      TEMPORAL_ADDRESS: await lab.temporal(),
      BILLONCE_VAULT_WORKER_TOKEN: randomUUID(),
      BILLONCE_STRIPE_RATE: String(rate),
      ...settings,
    };
    const admin = { ...shared, BILLONCE_VAULT_TOKEN: randomUUID(), BILLONCE_VAULT_URL: '' };
    const upstream = { STRIPE_API_BASE: stripe.url, STRIPE_SECRET_KEY: STRIPE_KEY };
    for (let pair = 0; pair < pairs; pair++) {
      const BILLONCE_VAULT_URL = await lab.service('vault', { ...admin, ...upstream });
      await lab.service('worker', { ...shared, BILLONCE_VAULT_URL });
      admin.BILLONCE_VAULT_URL ||= BILLONCE_VAULT_URL;
    }
    const connections = new Connections(readSettings(admin), admin);
    lab.defer(() => connections.close());
    const file = join(lab.folder, 'bills.csv');
    await pipeline(billsCsv(bills), createWriteStream(file));
    return new Installation(lab, stripe.control, stripe.url, connections, file);
  }

  command(...words: string[]) {
    return this.lab.command(words, this.connections.environment);
  }

  /** `billonce run` on the whole file. It returns when the run has reconciled itself and ended. */
  run(...flags: string[]) {
    return this.command('run', this.file, '--period', RUN.period, '--yes', ...flags);
  }

  /** Approves the whole file for a child per customer, and starts no workflow. */
  async approve() {
    const { stdout } = await this.command('plan', this.file, '--period', RUN.period, '--json');
    await ensureSearchAttributes(await this.connections.temporal());
    await approvePlan(this.connections, {
      planId: JSON.parse(stdout).planId,
      actor: 'bench',
      batched: false,
      watchDeclines: true,
      retryGapsMs: [],
      collectUntil: new Date(Date.now() + PATIENCE_MS),
    });
  }

  /**
   * Each search lists the two minutes before the account's newest PaymentIntent again. With no rate
   * limit that is 100,000 of them, so the account moves on, as a real one would.
   */
  async passAnHour() {
    await this.stripe.advanceClock(3600);
    await directStripe(this).paymentIntents.create({ amount: 1000, currency: 'usd' });
  }

  untilApproved() {
    return until(() => findRun(this.connections.database, RUN));
  }

  /** From the approval until the last payment was in the ledger. */
  async collectingSeconds() {
    const [{ seconds }] = await this.query(
      `SELECT extract(epoch FROM max(paid_at) - min(changed_at))::float8 AS seconds
       FROM billonce.bills JOIN billonce.runs ON runs.id = run_id`,
    );
    return seconds as number;
  }

  async query(sql: string, values?: unknown[]) {
    return (await this.connections.database.query(sql, values)).rows;
  }

  untilPaid(count: number) {
    return until(async () => (await this.stripe.payments({ offset: count - 1, limit: 1 }))[0]);
  }
}

export async function until<Value>(condition: () => Promise<Value>) {
  const value = await poll(condition, PATIENCE_MS, LOOK_EVERY_MS);
  if (value) return value;
  throw new Error(`Gave up waiting until ${condition}`);
}

function* billsCsv(count: number) {
  yield 'customer,amount_minor,currency,reference\n';
  for (let index = 0; index < count; index++) {
    yield `cus_${index},${owedBy(index)},usd,INV-${index}\n`;
  }
}
