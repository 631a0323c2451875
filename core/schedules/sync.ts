import type { Connections } from '../connections.js';
import { claimIfDue } from './claim-period.js';
import { newClaim, scheduleIdOf, seriesInTemporal, startFiring, timerOf } from './firing.js';
import { legacyScheduleIn } from './import.js';
import { claimsUnderWay, refuseUnclaimedPeriod, takenPeriods } from './periods.js';
import {
  findSchedule,
  ledgerTimeMs,
  listSchedules,
  noteRestoredSchedules,
  recordPause,
  recordResume,
  withScheduleLock,
} from './queries.js';
import { type StoredSchedule, duePeriods } from './schedule.js';
import {
  deleteTemporalSchedule,
  describeTemporalSchedule,
  putTemporalSchedule,
} from './temporal-schedule.js';

const PAUSED_IN_TEMPORAL = 'someone paused the schedule in Temporal before the period was billed';

/**
 * Rebuilds Temporal's side of every schedule from the ledger, and starts a firing for each period
 * that lacks one. A series that fails is reported, and does not hold up the others.
 */
export async function syncSchedules(
  connections: Connections,
  onTrouble: (error: unknown) => void,
): Promise<void> {
  const { database } = connections;
  await noteRestoredSchedules(database);
  const stored = (await listSchedules(database)).map(({ series }) => series);
  const timed = await seriesInTemporal(connections).catch((error: unknown) => {
    onTrouble(error);
    return [];
  });
  for (const series of new Set([...stored, ...timed])) {
    try {
      const schedule = await withScheduleLock(database, series, () =>
        syncTimer(connections, series),
      );
      if (schedule) await fireDuePeriods(connections, schedule);
    } catch (error) {
      onTrouble(error);
    }
  }
}

/** Temporal may pause a schedule, and lift its own pause. Any other change there is undone. */
async function syncTimer(
  connections: Connections,
  series: string,
): Promise<StoredSchedule | undefined> {
  const { database } = connections;
  const client = await connections.temporal();
  const scheduleId = scheduleIdOf(connections, series);
  const found = await describeTemporalSchedule(client, scheduleId);
  if (typeof found === 'object') {
    if (found.state.paused) await recordPause(database, series, 'temporal', PAUSED_IN_TEMPORAL);
    else await recordResume(database, series, 'temporal');
  }

  const schedule = await findSchedule(database, series);
  if (schedule) {
    await putTemporalSchedule(client, timerOf(connections, schedule, schedule.paused), found);
  } else if (typeof found === 'object' && legacyScheduleIn(found)) {
    // It may be the only copy of a definition that someone wants.
    throw new Error(
      `The Temporal Schedule ${scheduleId} is not in the ledger, and bills nothing. ` +
        'Replace it with `billonce schedule create`, or delete it in Temporal.',
    );
  } else {
    await deleteTemporalSchedule(client, scheduleId);
  }
  return schedule;
}

async function fireDuePeriods(connections: Connections, schedule: StoredSchedule): Promise<void> {
  const { database } = connections;
  const { series, pausedBy } = schedule;
  const taken = await takenPeriods(database, series);
  for (const { period } of duePeriods(schedule, await ledgerTimeMs(database))) {
    if (taken.has(period)) continue;
    const name = { series, period };
    // Anyone can pause in Temporal, so this is recorded, which also sends a notification.
    if (pausedBy === 'temporal') await refuseUnclaimedPeriod(database, name, PAUSED_IN_TEMPORAL);
    else await claimIfDue(database, newClaim(connections, name));
  }
  for (const claim of await claimsUnderWay(database, series)) {
    await startFiring(connections, schedule, claim);
  }
}
