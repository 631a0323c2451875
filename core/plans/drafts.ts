import type { RunName } from '../domain/run.js';
import { inBulk } from '../ledger/bulk.js';
import type { Database, Queryable, Transaction } from '../platform/database.js';
import { MINUTE_MS } from '../platform/duration.js';

/** A plan in the making, whose rows have been read. */
export interface Draft extends RunName {
  planId: string;
  /** `id`, `email`, `name` or `metadata:KEY`. */
  matchedBy: string;
  /** The column of `draft_rows` that is compared with a customer's alias. */
  aliasColumn: 'label' | 'folded';
}

const HEARTBEAT_MS = MINUTE_MS;
const ABANDONED_AFTER = `interval '10 minutes'`;

/** Keeps scratch space for `work`, and then clears it, along with any that a killed planner left. */
export async function withDraft<Result>(
  database: Database,
  planId: string,
  work: () => Promise<Result>,
): Promise<Result> {
  await database.query('INSERT INTO billonce.drafts (plan_id) VALUES ($1)', [planId]);
  // A beat that is missed, or a clearing that fails, only leaves rows for the next planner to clear.
  const heartbeat = setInterval(() => {
    database
      .query('UPDATE billonce.drafts SET alive_at = now() WHERE plan_id = $1', [planId])
      .catch(() => undefined);
  }, HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await clearDrafts(database, planId).catch(() => undefined);
  }
}

/** Fails if any of the draft may be gone, and keeps it from being cleared until the commit. */
export async function requireWholeDraft(transaction: Transaction, planId: string): Promise<void> {
  const { rowCount } = await transaction.query(
    'SELECT FROM billonce.drafts WHERE plan_id = $1 FOR KEY SHARE',
    [planId],
  );
  if (rowCount === 1) return;
  throw new Error(
    'Planning lost its rows, because the database restarted or this process stood still for too ' +
      'long. Nothing was planned. Run the command again.',
  );
}

/** The draft's rows, with the column that identifies a customer as `alias`. Its plan id is `$1`. */
export function allRowsOf({ aliasColumn }: Draft): string {
  return `(SELECT *, ${aliasColumn} AS alias FROM billonce.draft_rows WHERE plan_id = $1)`;
}

/** Those of them that the source does not mark as settled. */
export function rowsOf(draft: Draft): string {
  return `(SELECT * FROM ${allRowsOf(draft)} AS rows WHERE NOT is_settled)`;
}

export async function analyzeDrafts(database: Queryable): Promise<void> {
  await database.query(
    `ANALYZE (SKIP_LOCKED) billonce.draft_rows (plan_id, label, folded, currency, hash, is_settled),
       billonce.draft_customers (plan_id, alias, payment_method)`,
  );
}

async function clearDrafts(database: Database, planId: string): Promise<void> {
  await database.query(
    `DELETE FROM billonce.drafts WHERE plan_id IN (SELECT plan_id FROM billonce.drafts
       WHERE plan_id = $1 OR alive_at < now() - ${ABANDONED_AFTER} FOR UPDATE SKIP LOCKED)`,
    [planId],
  );
  await inBulk(database, async (transaction) => {
    // Two planners that deleted the same rows in different orders could deadlock.
    await transaction.query(`SELECT pg_advisory_xact_lock(hashtext('billonce.drafts'))`);
    await transaction.query('SELECT billonce.empty_idle_drafts()');
    for (const table of ['draft_rows', 'draft_customers', 'draft_debts']) {
      await transaction.query(
        `DELETE FROM billonce.${table} WHERE plan_id NOT IN (SELECT plan_id FROM billonce.drafts)`,
      );
    }
  });
}
