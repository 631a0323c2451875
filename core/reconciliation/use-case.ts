import { z } from 'zod';
import { type CallOptions, type Run, checkOptions } from '../call.js';
import { type Connections, checkAccount, withConnections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { type OnProgress, countReads } from '../stripe/read-progress.js';
import { recordAct } from '../users/audit-events.js';
import { type Caller, withAuthority } from '../users/authority.js';
import { acceptPayments } from './overpayments.js';
import { reconcile as compare } from './reconcile.js';
import { type Difference, type Verdict, listDifferences } from './reconciliations.js';

export interface ReconcileOptions extends CallOptions {
  /** The most differences to list: by default, 1,000. The counts always cover all of them. */
  limit?: number;
  /** Payments, by id, that need an operator and may stand. They are not named again. */
  accept?: string[];
  /** Who accepts them, for the record. By default, the system's user and host. */
  actor?: string;
  onProgress?: OnProgress;
}

export interface Reconciled extends RunName, Pick<Verdict, 'recorded' | 'remaining'> {
  /** Those that need an operator come first. */
  differences: Difference[];
}

export function reconcile(
  { period, series }: Run,
  options: ReconcileOptions = {},
): Promise<Reconciled> {
  checkOptions(options, {
    limit: z.int().min(1),
    accept: z.array(z.string()),
    actor: z.string(),
    onProgress: z.function(),
  });
  const { limit = 1000, accept, onProgress } = options;
  const name = runNameFrom(period, series);
  const compareAll = async (connections: Connections, caller?: Caller): Promise<Reconciled> => {
    const run = await requireRun(connections.database, name);
    await checkAccount(connections);
    if (accept && caller) {
      await acceptPayments(connections.database, run, accept, caller.actor);
      await recordAct(connections.database, caller, 'payments accepted', {
        ...name,
        subject: accept.join(', '),
      });
    }
    onProgress?.('Comparing the ledger, the vault and Stripe.');
    const verdict = await compare(await connections.context(), run, countReads(onProgress));
    const differences = await listDifferences(connections.database, verdict, limit);
    return { ...name, recorded: verdict.recorded, remaining: verdict.remaining, differences };
  };
  const needs = ['database', 'vault'] as const;
  return accept
    ? withAuthority('operator', needs, options, compareAll)
    : withConnections(needs, options, (connections) => compareAll(connections));
}
