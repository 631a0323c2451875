import { z } from 'zod';
import { type CallOptions, type Run, checkOptions } from '../call.js';
import { checkAccount, withConnections } from '../connections.js';
import type { RunName } from '../domain/run.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { reconcile as compare } from './reconcile.js';
import { type Difference, type Verdict, listDifferences } from './reconciliations.js';

export interface ReconcileOptions extends CallOptions {
  /** The most differences to list: by default, 1,000. The counts always cover all of them. */
  limit?: number;
  onProgress?: (message: string) => void;
}

export interface Reconciled extends RunName, Pick<Verdict, 'recorded' | 'remaining'> {
  /** Those that need an operator come first. */
  differences: Difference[];
}

export function reconcile(
  { period, series }: Run,
  options: ReconcileOptions = {},
): Promise<Reconciled> {
  checkOptions(options, { limit: z.int().min(1), onProgress: z.function() });
  const { limit = 1000, onProgress } = options;
  const name = runNameFrom(period, series);
  return withConnections(['database', 'vault'], options, async (connections) => {
    const run = await requireRun(connections.database, name);
    await checkAccount(connections);
    onProgress?.('Comparing the ledger, the vault and Stripe.');
    const verdict = await compare(await connections.context(), run);
    const differences = await listDifferences(connections.database, verdict, limit);
    return { ...name, recorded: verdict.recorded, remaining: verdict.remaining, differences };
  });
}
