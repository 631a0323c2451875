import { setTimeout as sleep } from 'node:timers/promises';
import { EVERY_SERVICE, checkAccount } from '../connections.js';
import type { RunCommand, RunName } from '../domain/run.js';
import { changeRunState, stopWatchingDeclines } from '../ledger/runs.js';
import { actor } from '../platform/actor.js';
import type { Queryable } from '../platform/database.js';
import { Refusal, messageOf } from '../platform/errors.js';
import { withAuthority } from '../users/authority.js';
import { requireRun, stateOfRun } from './run-status.js';
import { ensureSearchAttributes } from './search-attributes.js';
import type { SignalOptions, Signalled } from './signal.js';
import { wakeRun } from './workflow.js';

/** A stop has already taken effect by then, so nobody should be kept waiting for Temporal. */
const SIGNAL_TIMEOUT_MS = 4000;

export async function stop(
  name: RunName,
  command: RunCommand,
  options: SignalOptions,
): Promise<Signalled> {
  const { changed, run } = await withAuthority(
    'stop',
    ['database'],
    options,
    async ({ database }, caller) => ({
      changed: await commitCommand(database, name, command, caller),
      run: await requireRun(database, name),
    }),
  );
  const signalled = { ...name, state: stateOfRun(run), changed };
  if (run.finishedAt !== null) return signalled;

  const waking = withAuthority('stop', ['database'], options, async (connections) => {
    await wakeRun(await connections.temporal(), connections.settings, name, command);
    return undefined;
  });
  const unheard = await Promise.race([
    waking.catch(messageOf),
    sleep(SIGNAL_TIMEOUT_MS, 'Temporal is not answering yet', { ref: false }),
  ]);
  return unheard === undefined ? signalled : { ...signalled, unheard };
}

export function resume(name: RunName, options: SignalOptions): Promise<Signalled> {
  return withAuthority('operator', EVERY_SERVICE, options, async (connections, caller) => {
    const { database, settings } = connections;
    const run = await requireRun(database, name);
    await checkAccount(connections);
    // Connected first, so that a Temporal that is down leaves the run as it was.
    const temporal = await connections.temporal();
    await ensureSearchAttributes(temporal);
    if (options.allowDeclines) await stopWatchingDeclines(database, run);
    const changed = await commitCommand(database, name, 'resume', caller);
    if (changed) await wakeRun(temporal, settings, name, 'resume');
    return { ...name, state: stateOfRun(await requireRun(database, name)), changed };
  });
}

/**
 * Commits a command in the ledger, where it takes effect at once with or without Temporal, and says
 * whether it changed the run. The workflow should then be woken, to act on it without delay.
 */
export async function commitCommand(
  database: Queryable,
  name: RunName,
  command: RunCommand,
  by: { actor: string; reason?: string } = { actor: actor() },
): Promise<boolean> {
  if (await changeRunState(database, name, command, by, 'operator')) return true;

  // A mistyped period must not pass for a run that has been stopped.
  const run = await requireRun(database, name);
  const ended = run.state === 'cancelled' || run.state === 'revoked';
  if (command === 'resume' && (ended || run.needsApproval)) {
    throw new Refusal(
      `The run is ${run.state} (${run.reason ?? ''}), and only a new approval restarts it. ` +
        'Run its file again: only what is still owed is charged.',
      [],
      'needs_approval',
    );
  }
  return false;
}
