import { type Database, inTransaction } from '../platform/database.js';
import { type Claim, claimMonth } from './months.js';
import { findSchedule, ledgerTimeMs } from './queries.js';
import { dueMonths } from './schedule.js';

/** Claims a month only if the ledger's own schedule and clock say that it is due. */
export async function claimIfDue(database: Database, claim: Claim): Promise<void> {
  await inTransaction(database, async (transaction) => {
    const schedule = await findSchedule(transaction, claim.series);
    if (!schedule || schedule.paused) return;
    const months = dueMonths(schedule, await ledgerTimeMs(transaction));
    const due = months.find(({ period }) => period === claim.period);
    if (due) await claimMonth(transaction, claim, new Date(due.dueMs));
  });
}
