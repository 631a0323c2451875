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
import { withConnections } from '../connections.js';
import { fold } from '../plans/alias.js';
import { Refusal } from '../platform/errors.js';
import { runNameFrom, seriesFilterFrom } from '../runs/run-name.js';
import { type TimelineEntry, timelinesOf } from './bill-timeline.js';
import { type CustomerBill, billsOfCustomer } from './customer-bills.js';
import { inSnapshot } from './snapshot.js';

/** By default, every series and every period. */
export interface ShowOptions extends Partial<Run>, PageOptions, CallOptions {}

export interface BillStory extends CustomerBill {
  timeline: TimelineEntry[];
}

/** `customer` is a Stripe id, or the e-mail, name or id that the source used. */
export function show(customer: string, options: ShowOptions = {}): Promise<Page<BillStory>> {
  checkRequired({ customer }, { customer: z.string() });
  checkOptions(options, { series: z.string(), period: z.string(), ...PAGE_OPTIONS });
  const name = customer.trim();
  const series = seriesFilterFrom(options.series);
  const period = options.period === undefined ? undefined : runNameFrom(options.period).period;
  return withConnections(['database'], options, ({ database }) =>
    inSnapshot(database, async (snapshot) => {
      const bills = await billsOfCustomer(snapshot, [name, fold(name)], { series, period });
      if (bills.length === 0) throw noBill(name, [series, period].filter(Boolean).join(' '));
      const { items, next } = pageOf(bills, ({ key }) => key, options);
      const keys = items.map(({ key }) => key);
      const timelines = await timelinesOf(snapshot, keys);
      const stories = items.map((bill) => ({ ...bill, timeline: timelines.get(bill.key) ?? [] }));
      return { items: stories, next };
    }),
  );
}

function noBill(customer: string, within: string): Refusal {
  const message =
    `The ledger has no approved bill for "${customer}"${within && ` in ${within}`}. ` +
    'Give a Stripe id, or the customer as the source wrote it.';
  return new Refusal(message, [], 'not_found');
}
