import { CancellationScope, setHandler } from '@temporalio/workflow';
import { RUN_COMMANDS, type RunCommand, type RunName } from '../core/domain/run.js';
import { activities } from './activities.js';
import type { LedgerLoop } from './ledger-loop.js';
import { commandSignal } from './messages.js';

const DESCRIPTIONS: Record<RunCommand, string> = {
  pause: 'Hold new charges until resume. Takes no input.',
  resume: 'Lift a pause that a signal made. Any other needs `billonce resume`. Takes no input.',
  cancel: 'Let charges in flight finish, then cancel every unpaid bill. Takes no input.',
  revoke: "Close the period's grant and kill its vault key, then cancel. Takes no input.",
};

/** Writes each signal's command to the ledger. It takes effect there: the workflow keeps no flag. */
export function acceptCommands(run: RunName, loop: LedgerLoop): void {
  let queue: RunCommand[] = [];

  function receive(command: RunCommand, committed = false): void {
    loop.woken = true;
    // A reset delivers old signals again, and an old resume must not undo a later stop.
    queue = queue.filter((earlier) => earlier !== 'resume');
    if (committed) return;
    queue.push(command);
    if (!loop.committing) void CancellationScope.nonCancellable(commitQueue);
  }

  async function commitQueue(): Promise<void> {
    loop.committing = true;
    // Lets the other signals of this workflow task join the queue first.
    await Promise.resolve();
    for (let command; (command = queue.shift());) await activities.obeyCommand(run, command);
    loop.committing = false;
    loop.woken = true;
  }

  for (const command of RUN_COMMANDS) {
    setHandler(commandSignal(command), (sent) => receive(command, sent?.committed), {
      description: DESCRIPTIONS[command],
    });
  }
  // The Cancel button of the Temporal UI.
  CancellationScope.current().cancelRequested.catch(() => receive('cancel'));
}
