import { z } from 'zod';
import {
  type CallOptions,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  type Run,
  checkOptions,
  checkRequired,
  pageOf,
} from '../call.js';
import { type Connections, withConnections } from '../connections.js';
import type { Queryable } from '../platform/database.js';
import { Refusal, messageOf } from '../platform/errors.js';
import { runNameFrom, seriesFilterFrom } from '../runs/run-name.js';
import { type TimelineEntry, timelinesOf } from './bill-timeline.js';
import { type CustomerBill, readFoundBills } from './customer-bills.js';
import { type Found, findInLedger } from './find-in-ledger.js';
import type { Leads } from './find-in-stripe.js';
import { inSnapshot } from './snapshot.js';

/** By default, every series and every period. */
export interface ShowOptions extends Partial<Run>, PageOptions, CallOptions {}

export interface BillStory extends CustomerBill {
  timeline: TimelineEntry[];
}

/**
 * `subject` is a customer's Stripe id, e-mail or name, or what the source called them, which gives
 * all their bills. An invoice's reference, a bill's key or a payment's Stripe id gives only its own.
 */
export function show(subject: string, options: ShowOptions = {}): Promise<Page<BillStory>> {
  checkRequired({ customer: subject }, { customer: z.string() });
  checkOptions(options, { series: z.string(), period: z.string(), ...PAGE_OPTIONS });
  const text = subject.trim();
  const series = seriesFilterFrom(options.series);
  const period = options.period === undefined ? undefined : runNameFrom(options.period).period;
  return withConnections(['database'], options, async (connections) => {
    const found = await findAnywhere(connections, text);
    return inSnapshot(connections.database, async (snapshot) => {
      const bills = await readFoundBills(snapshot, found, { series, period });
      if (bills.length === 0)
        throw noBill(text, [series, period].filter(Boolean).join(' '), found.gap);
      const { items, next } = pageOf(bills, ({ key }) => key, options);
      return { items: await withTimelines(snapshot, items), next };
    });
  });
}

export async function withTimelines(
  database: Queryable,
  bills: CustomerBill[],
): Promise<BillStory[]> {
  const keys = bills.map(({ key }) => key);
  const timelines = await timelinesOf(database, keys);
  return bills.map((bill) => ({ ...bill, timeline: timelines.get(bill.key) ?? [] }));
}

export async function findAnywhere(
  connections: Connections,
  text: string,
): Promise<Found & Pick<Leads, 'gap'>> {
  const found = await findInLedger(connections.database, text);
  if (text === '' || found.customers.length + found.keys.length > 0) return found;
  const { ids, gap } = await askStripe(connections, text);
  for (const id of ids) {
    const { customers, keys } = await findInLedger(connections.database, id);
    found.customers.push(...customers);
    found.keys.push(...keys);
  }
  return { ...found, gap };
}

/** `show` needs only the ledger, so it neither starts the vault nor fails without it. */
async function askStripe(connections: Connections, text: string): Promise<Leads> {
  if (connections.settings.BILLONCE_VAULT_URL === undefined) {
    return { ids: [], gap: 'Stripe was not searched, since no vault is running.' };
  }
  const { findInStripe } = await import('./find-in-stripe.js');
  try {
    return await findInStripe(await connections.gateway(), text);
  } catch (error) {
    return { ids: [], gap: `Stripe could not be searched (${messageOf(error)}).` };
  }
}

function noBill(text: string, within: string, gap: string | undefined): Refusal {
  const sentences = [
    `The ledger has no approved bill for "${text}"${within && ` in ${within}`}.`,
    gap,
    "Give an invoice's reference, a Stripe id, or the customer as the source wrote it.",
  ];
  return new Refusal(sentences.filter(Boolean).join(' '), [], 'not_found');
}
