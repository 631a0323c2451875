import type { RunCommand, RunName } from '../billing/run.js';
import { changeRunState } from '../ledger/runs.js';
import { actor } from '../platform/actor.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { requireRun } from './status.js';

export interface CommandOptions {
  /** Who is asking and why, for the record. By default, the system's user and host. */
  actor?: string;
  reason?: string;
}

/**
 * Commits a command in the ledger, where it takes effect at once with or without Temporal, and says
 * whether it changed the run. The workflow should then be woken, to act on it without delay.
 */
export async function commitCommand(
  database: Queryable,
  name: RunName,
  command: RunCommand,
  options: CommandOptions = {},
): Promise<boolean> {
  const by = { reason: options.reason, actor: options.actor ?? actor() };
  if (await changeRunState(database, name, command, by, 'operator')) return true;

  // A mistyped period must not pass for a run that has been stopped.
  const run = await requireRun(database, name);
  const ended = run.state === 'cancelled' || run.state === 'revoked';
  if (command === 'resume' && (ended || run.needsApproval)) {
    throw new Refusal(
      `The run is ${run.state} (${run.reason ?? ''}), and only a new approval restarts it. ` +
        'Run its file again: only what is still owed is charged.',
    );
  }
  return false;
}
