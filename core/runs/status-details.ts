import { VaultClient } from '../../vault/client.js';
import type { Grant } from '../../vault/protocol.js';
import type { Connections } from '../connections.js';
import { type RunName, runLabel } from '../domain/run.js';
import type { Run } from '../ledger/runs.js';
import { refundedOf, totalsOf } from '../ledger/totals.js';
import { type WaitingPlan, plansAwaitingApproval } from '../plans/waiting-plans.js';
import type { Queryable } from '../platform/database.js';
import type { Settings } from '../platform/settings.js';
import { requireRun } from './run-status.js';

/** What `status` shows besides a `RunStatus`. It costs more, so a run's progress is shown without it. */
export interface StatusDetails {
  /** Null unless bills are having their first try now. */
  pace: { billsPerSecond: number; secondsLeft: number } | null;
  /** Minor units, by currency. */
  refunded: Record<string, number>;
  /** Null if the vault is not running, or did not answer at once. */
  vault: Pick<Grant, 'open' | 'spent' | 'caps'> | null;
  awaitingApproval: WaitingPlan | null;
}

const VAULT_PATIENCE_MS = 1000;

export async function statusDetailsOf(
  { database, settings }: Connections,
  name: RunName,
): Promise<StatusDetails> {
  const vault = askVault(settings, name);
  const run = await requireRun(database, name);
  const { pending = 0 } = (await totalsOf(database, run)).counts;
  const rate = run.state === 'active' && pending > 0 ? await firstTriesPerSecond(database, run) : 0;
  const refunded = await refundedOf(database, run);
  const [awaitingApproval = null] = await plansAwaitingApproval(database, name);
  return {
    pace: rate > 0 ? { billsPerSecond: rate, secondsLeft: Math.ceil(pending / rate) } : null,
    refunded,
    vault: await vault,
    awaitingApproval,
  };
}

async function askVault(settings: Settings, name: RunName): Promise<StatusDetails['vault']> {
  const url = settings.BILLONCE_VAULT_URL;
  const token = settings.BILLONCE_VAULT_TOKEN ?? settings.BILLONCE_VAULT_WORKER_TOKEN;
  if (url === undefined || token === undefined) return null;
  const vault = new VaultClient(url, token, VAULT_PATIENCE_MS);
  const grant = await vault.getGrant(runLabel(name)).catch(() => undefined);
  return grant ? { open: grant.open, spent: grant.spent, caps: grant.caps } : null;
}

const WINDOW = `interval '30 seconds'`;
/** A fast run is judged by its latest tries alone, so that the cost is the same at any rate. */
const MOST_TRIES = 2000;

/** Bills that have lately had their first try, per second. Zero if none has. */
export async function firstTriesPerSecond(database: Queryable, run: Run): Promise<number> {
  const { rows } = await database.query<{ rate: number }>(
    `SELECT count(*) / greatest(1e-3, extract(epoch FROM clock_timestamp() - min(at)),
         -- A few tries in the last instant are not a rate.
         (count(*) < ${MOST_TRIES})::integer)::float8 AS rate
     FROM (
       SELECT bill_key, at FROM billonce.bill_history
       WHERE from_status = 'pending' AND at > now() - ${WINDOW} ORDER BY at DESC LIMIT ${MOST_TRIES}
     ) AS latest
     WHERE (SELECT run_id FROM billonce.bills WHERE key = bill_key) = $1`,
    [run.id],
  );
  return rows[0]?.rate ?? 0;
}
