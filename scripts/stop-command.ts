import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import type { RunCommand, RunName } from '../billing/run.js';
import { messageOf } from '../platform/errors.js';
import { commitCommand } from '../runs/command.js';
import { type Service, withConnections } from '../runs/connections.js';
import { runArguments, runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/status.js';
import { wakeRun } from '../runs/workflow.js';
import { print, printJson, say } from './output/terminal.js';
import { type RunFlags, commandOnRun } from './run-options.js';

/** A stop has already taken effect by then, so nobody should be kept waiting for Temporal. */
const SIGNAL_PATIENCE_MS = 4000;

/** `pause`, `cancel` and `revoke`: each takes effect in the ledger, and only then tells Temporal. */
export function stopCommand(command: Exclude<RunCommand, 'resume'>, effect: string): Command {
  return commandOnRun(command)
    .option('--reason <text>', 'why, for the record')
    .action(async (period: string, flags: RunFlags & { reason?: string }) => {
      const name = runNameFrom(period, flags.series);
      const needs: Service[] = command === 'revoke' ? ['database', 'vault'] : ['database'];
      const { changed, run } = await withConnections(needs, async (connections) => ({
        changed: await commitCommand(connections, name, command, { reason: flags.reason }),
        run: await requireRun(connections.database, name),
      }));
      const finished = run.finishedAt !== null;
      const state = finished && run.state === 'active' ? 'finished' : run.state;

      if (flags.json) printJson({ ...name, state, changed });
      else if (changed) print(`${name.series} ${name.period} is ${state}. ${effect}`);
      else print(`${name.series} ${name.period} is already ${state}.`);
      if (finished) return;
      say(`To follow it: billonce status ${runArguments(name)} --watch`);
      await signalIfPossible(name, command);
    });
}

async function signalIfPossible(name: RunName, command: RunCommand): Promise<void> {
  const signalling = withConnections(['database', 'temporal', 'worker'], async (connections) => {
    await wakeRun(await connections.temporal(), connections.settings, name, command);
  });
  const trouble = await Promise.race([
    signalling.catch(messageOf),
    sleep(SIGNAL_PATIENCE_MS, 'Temporal is not answering yet', { ref: false }),
  ]);
  if (trouble === undefined) return;
  say(
    `The workflow was not signalled (${trouble}). The stop holds, and the workflow will find it.`,
  );
  // The call that is still waiting for Temporal would keep the process alive.
  process.stdout.write('', () => process.exit());
}
