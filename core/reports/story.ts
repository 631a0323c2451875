import type { RunName } from '../domain/run.js';
import type { Database } from '../platform/database.js';
import { type TimelineEntry, timelinesOf } from './bill-timeline.js';
import { type CustomerBill, billsOfCustomer } from './customer-bills.js';
import { inSnapshot } from './snapshot.js';

export interface BillStory extends CustomerBill {
  timeline: TimelineEntry[];
}

/** Each of a customer's bills, oldest first. `names` are the spellings to look for. */
export function storyOf(
  database: Database,
  names: string[],
  within: Partial<RunName>,
): Promise<BillStory[]> {
  return inSnapshot(database, async (snapshot) => {
    const bills = await billsOfCustomer(snapshot, names, within);
    const timelines = await timelinesOf(
      snapshot,
      bills.map(({ key }) => key),
    );
    return bills.map((bill) => ({ ...bill, timeline: timelines.get(bill.key) ?? [] }));
  });
}
