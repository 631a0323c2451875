import { setTimeout as sleep } from 'node:timers/promises';
import type { Connections } from '../connections.js';
import type { RefundStatus } from '../domain/refund.js';
import type { RunName } from '../domain/run.js';
import type { Queryable } from '../platform/database.js';
import type { RefundScope } from './requests.js';
import {
  type RefundException,
  type RefundTotal,
  sampleRefundExceptions,
  totalRefunds,
} from './views.js';

type ByStatus = Partial<Record<RefundStatus, number>>;

export interface RefundReport extends RunName {
  counts: ByStatus;
  /** Minor units, by currency. */
  totals: Record<string, ByStatus>;
  /** Some are held, have failed or were stopped, or have an outcome that is not known. */
  personNeeded: boolean;
  /** A few of the refunds that have not simply succeeded. */
  exceptions: RefundException[];
}

export interface RefundWaitOptions {
  onProgress?: (tried: number, total: number) => void;
  /** Called when the ledger cannot be read. The wait goes on, as the refunds do. */
  onTrouble?: (error: unknown) => void;
  signal?: AbortSignal;
}

const NEED_AN_OPERATOR: RefundStatus[] = ['held', 'failed', 'stopped', 'unknown'];
const EXCEPTIONS_SHOWN = 10;
const SHORTEST_PAUSE_MS = 200;
/** Unknown outcomes get this many settle waits to clear up before it is reported. */
const SETTLE_WAITS = 12;

export async function reportRefunds(
  database: Queryable,
  { series, period }: RunName,
  scopes: RefundScope[],
): Promise<RefundReport> {
  const counts: ByStatus = {};
  const totals: RefundReport['totals'] = {};
  for (const { kind, currency, count, amountMinor } of await totalsOf(database, scopes)) {
    counts[kind] = (counts[kind] ?? 0) + count;
    const sums = (totals[currency] ??= {});
    sums[kind] = (sums[kind] ?? 0) + amountMinor;
  }
  const personNeeded = NEED_AN_OPERATOR.some((status) => status in counts);
  const exceptions: RefundException[] = [];
  for (const scope of scopes) {
    const room = EXCEPTIONS_SHOWN - exceptions.length;
    exceptions.push(...(await sampleRefundExceptions(database, scope, room)));
  }
  return { series, period, counts, totals, personNeeded, exceptions };
}

/** Waits until every refund has had its first try, or the signal is aborted. */
export async function waitForRefunds(
  { database, settings }: Connections,
  scopes: RefundScope[],
  { onProgress, onTrouble, signal }: RefundWaitOptions = {},
): Promise<void> {
  let giveUpAtMs: number | undefined;
  while (!signal?.aborted) {
    const askedAtMs = Date.now();
    const totals = await totalsOf(database, scopes).catch((error: unknown) => onTrouble?.(error));
    if (totals) {
      const [total, untried] = [sumOf(totals, 'count'), sumOf(totals, 'untried')];
      onProgress?.(total - untried, total);
      if (untried === 0) {
        giveUpAtMs ??= Date.now() + SETTLE_WAITS * settings.BILLONCE_SETTLE_WAIT;
        if (sumOf(totals, 'unsettled') === 0 || Date.now() > giveUpAtMs) return;
      }
    }
    // Counting a large run takes a while, and must not keep the database busy.
    await sleep(Math.max(SHORTEST_PAUSE_MS, 4 * (Date.now() - askedAtMs)));
  }
}

async function totalsOf(database: Queryable, scopes: RefundScope[]): Promise<RefundTotal[]> {
  const totals: RefundTotal[] = [];
  for (const scope of scopes) totals.push(...(await totalRefunds(database, scope)));
  return totals;
}

function sumOf(totals: RefundTotal[], field: 'count' | 'untried' | 'unsettled'): number {
  return totals.reduce((sum, total) => sum + total[field], 0);
}
