import {
  type Database,
  type Queryable,
  type Transaction,
  inTransaction,
} from '../platform/database.js';
import { abandonPeriods } from './periods.js';
import type { PauseOrigin, Schedule, StoredSchedule } from './schedule.js';

export type ScheduleHistory = Pick<StoredSchedule, 'paused' | 'createdAt' | 'activeSince'>;

type Row = Omit<StoredSchedule, 'ceiling'> & { ceiling: Schedule['ceiling'] | null };

/** A restored schedule has no period due until a worker has noted the restore. */
const SELECT = `
  SELECT series, timing, source, options, batched, ceiling, paused, paused_by AS "pausedBy",
    allow_empty AS "allowEmpty", imported, created_at AS "createdAt",
    CASE stored_in WHEN tableoid THEN active_since ELSE now() END AS "activeSince"
  FROM billonce.schedules`;

export async function listSchedules(database: Queryable): Promise<StoredSchedule[]> {
  const { rows } = await database.query<Row>(`${SELECT} ORDER BY series`);
  return rows.map(fromRow);
}

/** In a transaction, nobody can pause or delete the schedule until the commit. */
export async function findSchedule(
  database: Queryable,
  series: string,
): Promise<StoredSchedule | undefined> {
  const { rows } = await database.query<Row>(`${SELECT} WHERE series = $1 FOR SHARE`, [series]);
  return rows.map(fromRow)[0];
}

/** `imported` is what Temporal knew of a schedule that 0.1.0 kept there. */
export async function insertSchedule(
  database: Queryable,
  {
    series,
    timing,
    source,
    options,
    batched,
    ceiling,
    allowEmpty = false,
    madeBy,
  }: Schedule & { madeBy?: string },
  imported?: ScheduleHistory,
): Promise<void> {
  await database.query(
    `INSERT INTO billonce.schedules (series, timing, source, options, batched, ceiling,
       allow_empty, imported, paused_by, created_at, active_since, made_by)
     VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, coalesce($10, now()), coalesce($11, now()), $12)`,
    [
      ...[series, timing, source, options, batched, ceiling, allowEmpty],
      imported !== undefined,
      imported?.paused ? 'command' : null,
      imported?.createdAt,
      imported?.activeSince,
      madeBy,
    ],
  );
}

export async function storeCeiling(
  transaction: Transaction,
  series: string,
  ceiling: Schedule['ceiling'],
  approver: string,
): Promise<void> {
  await transaction.query(
    'UPDATE billonce.schedules SET ceiling = $2, ceiling_approved_by = $3 WHERE series = $1',
    [series, ceiling, approver],
  );
}

/** Also ends the periods that are under way. A command takes over a pause made in Temporal. */
export async function recordPause(
  database: Database,
  series: string,
  origin: PauseOrigin,
  reason: string,
): Promise<void> {
  await inTransaction(database, async (transaction) => {
    const { rowCount } = await transaction.query(
      `UPDATE billonce.schedules SET paused_by = $2
       WHERE series = $1 AND (NOT paused OR $2 = 'command')`,
      [series, origin],
    );
    if (rowCount === 1) await abandonPeriods(transaction, series, reason);
  });
}

/** After a command's resume, the periods that fell due in the pause are left to a trigger. */
export async function recordResume(
  database: Queryable,
  series: string,
  origin: PauseOrigin,
): Promise<void> {
  await database.query(
    `UPDATE billonce.schedules SET paused_by = NULL,
       active_since = CASE $2 WHEN 'command' THEN now() ELSE active_since END
     WHERE series = $1 AND paused AND $2 IN ('command', paused_by)`,
    [series, origin],
  );
}

export async function removeSchedule(
  database: Database,
  series: string,
  reason: string,
): Promise<void> {
  await inTransaction(database, async (transaction) => {
    await transaction.query('DELETE FROM billonce.schedules WHERE series = $1', [series]);
    await abandonPeriods(transaction, series, reason);
  });
}

/**
 * A dump lacks what was decided after it was taken, such as a cancelled period. So a restored
 * schedule leaves the periods since then to an operator.
 */
export async function noteRestoredSchedules(database: Database): Promise<void> {
  await inTransaction(database, async (transaction) => {
    const { rows } = await transaction.query<{ series: string }>(
      `UPDATE billonce.schedules SET stored_in = tableoid, active_since = now()
       WHERE stored_in <> tableoid RETURNING series`,
    );
    for (const { series } of rows) {
      await abandonPeriods(transaction, series, 'the ledger was restored from a backup');
    }
  });
}

/**
 * For work that compares or changes both the row and its copy in Temporal. A pause does not take
 * this lock, so it never waits for Temporal.
 */
export function withScheduleLock<Result>(
  database: Database,
  series: string,
  work: (transaction: Transaction) => Promise<Result>,
): Promise<Result> {
  return inTransaction(database, async (transaction) => {
    await transaction.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [
      `schedule ${series}`,
    ]);
    return work(transaction);
  });
}

/** Whether Temporal may still hold schedules of 0.1.0's that the ledger lacks. */
export async function isImportPending(database: Queryable): Promise<boolean> {
  const { rowCount } = await database.query('SELECT FROM billonce.pending_schedule_import');
  return rowCount === 1;
}

/** When the ledger was upgraded. Only one transaction that commits ever gets an answer. */
export async function takePendingImport(transaction: Transaction): Promise<Date | undefined> {
  const { rows } = await transaction.query<{ upgradedAt: Date }>(
    'DELETE FROM billonce.pending_schedule_import RETURNING upgraded_at AS "upgradedAt"',
  );
  return rows[0]?.upgradedAt;
}

/** The ledger's clock decides what is due, since a firing can claim any time. */
export async function ledgerTimeMs(database: Queryable): Promise<number> {
  const { rows } = await database.query<{ now: Date }>('SELECT now()');
  return Number(rows[0]?.now);
}

function fromRow(row: Row): StoredSchedule {
  return { ...row, ceiling: row.ceiling ?? undefined };
}
