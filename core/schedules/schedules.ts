import { setTimeout as sleep } from 'node:timers/promises';
import type { ScheduleHandle } from '@temporalio/client';
import { type Connections, required } from '../connections.js';
import { FREQUENCIES } from '../domain/period.js';
import type { RunName } from '../domain/run.js';
import type { GuardOptions } from '../plans/guards.js';
import { actor } from '../platform/actor.js';
import { type Queryable, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { lengthOfSeries } from '../series/queries.js';
import { lengthOf } from './calendar.js';
import { isFiringOpen, newClaim, scheduleIdOf, startFiring, timerOf } from './firing.js';
import { claimedPeriod, triggerPeriod } from './periods.js';
import {
  findSchedule,
  insertSchedule,
  recordPause,
  recordResume,
  removeSchedule,
  withScheduleLock,
} from './queries.js';
import type { Schedule, StoredSchedule } from './schedule.js';
import { putTemporalSchedule } from './temporal-schedule.js';

const POLL_MS = 500;
const TELL_TEMPORAL_MS = 3000;

export async function createSchedule(connections: Connections, schedule: Schedule): Promise<void> {
  const { series, ceiling } = schedule;
  const length = lengthOf(schedule.timing);
  const client = await connections.temporal();
  await withScheduleLock(connections.database, series, async (transaction) => {
    if (await findSchedule(transaction, series)) {
      throw new Refusal(
        `The series ${series} has a schedule already. To change it, delete it and create it again.`,
      );
    }
    const billed = await lengthOfSeries(transaction, series);
    if (billed !== undefined && billed !== length) {
      throw new Refusal(
        `The series ${series} is billed ${FREQUENCIES[billed]}. A ${FREQUENCIES[length]} schedule ` +
          'could charge again for days that it has covered.',
      );
    }
    await insertSchedule(transaction, schedule);
    await putTemporalSchedule(client, timerOf(connections, schedule, false));
    // Last, so that a failed create leaves no ceiling for a worker to approve under.
    if (ceiling)
      await connections.vault.putCeiling(series, { caps: ceiling, period_length: length });
  });
}

export async function requireSchedule(
  database: Queryable,
  series: string,
): Promise<StoredSchedule> {
  const schedule = await findSchedule(database, series);
  if (schedule) return schedule;
  throw new Refusal(
    `The series ${series} has no schedule. See \`billonce schedule list\`.`,
    [],
    'not_found',
  );
}

export async function pauseSchedule(
  connections: Connections,
  series: string,
  by = actor(),
): Promise<void> {
  await requireSchedule(connections.database, series);
  await recordPause(connections.database, series, 'command', reasonFor(by, 'paused'));
  await tellTemporal(connections, series, (timer) => timer.pause(`Paused by ${by}`));
}

export async function resumeSchedule(connections: Connections, series: string): Promise<void> {
  const { database } = connections;
  const client = await connections.temporal();
  await withScheduleLock(database, series, async (transaction) => {
    // Temporal first: a worker would take a timer that is still paused for a new pause.
    const schedule = await requireSchedule(database, series);
    await putTemporalSchedule(client, timerOf(connections, schedule, false));
    await recordResume(transaction, series, 'command');
  });
}

export async function deleteSchedule(
  connections: Connections,
  series: string,
  by = actor(),
): Promise<void> {
  const { database, settings } = connections;
  const { ceiling } = await requireSchedule(database, series);
  if (ceiling) {
    required(settings, 'BILLONCE_VAULT_TOKEN');
    // The row is deleted last. If the vault fails, billing has stopped and the delete can be repeated.
    await recordPause(database, series, 'command', reasonFor(by, 'deleted'));
    await connections.vault.deleteCeiling(series);
  }
  await removeSchedule(database, series, reasonFor(by, 'deleted'));
  await tellTemporal(connections, series, (timer) => timer.delete());
}

/** Fires for one period, and returns once that has an outcome or has met a fault. */
export async function triggerSchedule(
  connections: Connections,
  name: RunName,
  guards: GuardOptions,
): Promise<void> {
  const { database } = connections;
  // Connected first, so that a trigger that fails for want of Temporal is not carried out later.
  await connections.temporal();
  const claim = newClaim(connections, name);
  const schedule = await inTransaction(database, async (transaction) => {
    const found = await requireSchedule(transaction, name.series);
    await triggerPeriod(transaction, claim, guards);
    return found;
  });
  while ((await claimedPeriod(database, claim))?.outcome === 'planning') {
    if (!(await isFiringOpen(connections, claim.claimedBy))) {
      await startFiring(connections, schedule, claim);
    }
    await sleep(POLL_MS);
  }
}

function reasonFor(by: string, action: 'paused' | 'deleted'): string {
  return `${by} ${action} the schedule before the period was billed`;
}

/** Best effort, to update Temporal's UI at once. The ledger holds the stop, and workers sync it. */
async function tellTemporal(
  connections: Connections,
  series: string,
  change: (timer: ScheduleHandle) => Promise<void>,
): Promise<void> {
  if (connections.settings.TEMPORAL_ADDRESS === undefined) return;
  await connections
    .temporal()
    .then((client) =>
      client.withDeadline(Date.now() + TELL_TEMPORAL_MS, () =>
        change(client.schedule.getHandle(scheduleIdOf(connections, series))),
      ),
    )
    .catch(() => undefined);
}
