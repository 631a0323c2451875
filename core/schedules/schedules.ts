import { setTimeout as sleep } from 'node:timers/promises';
import type { ScheduleHandle } from '@temporalio/client';
import { type Requested, expireCeilingRequests, fileRequest } from '../approvals/requests.js';
import type { Connections } from '../connections.js';
import { FREQUENCIES } from '../domain/period.js';
import type { RunName } from '../domain/run.js';
import type { GuardOptions } from '../plans/guards.js';
import { actor } from '../platform/actor.js';
import { type Queryable, type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { required } from '../platform/settings.js';
import { lengthOfSeries } from '../series/queries.js';
import { recordAct } from '../users/audit-events.js';
import type { Caller } from '../users/authority.js';
import { lengthOf } from './calendar.js';
import type { ScheduleCeiling } from './ceiling.js';
import { isFiringOpen, newClaim, scheduleIdOf, startFiring, timerOf } from './firing.js';
import { claimedPeriod, triggerPeriod } from './periods.js';
import {
  findSchedule,
  insertSchedule,
  recordPause,
  recordResume,
  removeSchedule,
  storeCeiling,
  withScheduleLock,
} from './queries.js';
import type { Schedule, StoredSchedule } from './schedule.js';
import { putTemporalSchedule } from './temporal-schedule.js';

const POLL_MS = 500;
const TELL_TEMPORAL_MS = 3000;

/** A ceiling that needs an approver is left out, so until then each plan waits for approval. */
export async function createSchedule(
  connections: Connections,
  schedule: Schedule,
  caller: Caller = { actor: actor(), needsApprover: false },
): Promise<Requested> {
  const { series, ceiling } = schedule;
  const length = lengthOf(schedule.timing);
  const client = await connections.temporal();
  return withScheduleLock(connections.database, series, async (transaction) => {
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
    await insertSchedule(transaction, {
      ...schedule,
      ceiling: undefined,
      madeBy: caller.user?.email,
    });
    await recordAct(transaction, caller, 'schedule created', { series });
    await putTemporalSchedule(client, timerOf(connections, schedule, false));
    if (!ceiling) return {};
    const preview = { ...schedule, ceiling };
    if (caller.needsApprover)
      return { request: await fileRequest(transaction, { kind: 'ceiling', preview }, caller) };
    await approveCeiling(connections, transaction, preview, caller.actor);
    return {};
  });
}

/** Call it last in its transaction, so that a failure leaves no ceiling for a worker to approve under. */
export async function approveCeiling(
  { vault }: Connections,
  transaction: Transaction,
  { series, timing, ceiling }: Schedule & { ceiling: ScheduleCeiling },
  approver: string,
): Promise<void> {
  await storeCeiling(transaction, series, ceiling, approver);
  await vault.putCeiling(series, { caps: ceiling, period_length: lengthOf(timing) });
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
  // First, so that a ceiling that is being approved is seen below, or is never approved.
  await inTransaction(database, (transaction) => expireCeilingRequests(transaction, series, by));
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
  user?: string,
): Promise<void> {
  const { database } = connections;
  // Connected first, so that a trigger that fails for want of Temporal is not carried out later.
  await connections.temporal();
  const claim = newClaim(connections, name);
  const schedule = await inTransaction(database, async (transaction) => {
    const found = await requireSchedule(transaction, name.series);
    await triggerPeriod(transaction, claim, guards, user);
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
