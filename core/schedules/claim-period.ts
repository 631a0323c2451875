import { type Database, inTransaction } from '../platform/database.js';
import { type Claim, claimPeriod } from './periods.js';
import { findSchedule, ledgerTimeMs } from './queries.js';
import { duePeriods } from './schedule.js';

/** Claims a period only if the ledger's own schedule and clock say that it is due. */
export async function claimIfDue(database: Database, claim: Claim): Promise<void> {
  await inTransaction(database, async (transaction) => {
    const schedule = await findSchedule(transaction, claim.series);
    if (!schedule || schedule.paused) return;
    const periods = duePeriods(schedule, await ledgerTimeMs(transaction));
    const due = periods.find(({ period }) => period === claim.period);
    if (due) await claimPeriod(transaction, claim, new Date(due.dueMs));
  });
}
