import type { Command } from 'commander';
import { type RunCommand, type RunName, runArguments, signal } from '../core/index.js';
import { print, printJson, say } from './output/terminal.js';
import { type RunFlags, commandOnRun } from './run-options.js';

/** `pause`, `cancel` and `revoke`. */
export function stopCommand(command: Exclude<RunCommand, 'resume'>, effect: string): Command {
  return commandOnRun(command)
    .option('--reason <text>', 'why, for the record')
    .option('--yes', 'changes nothing: a stop never asks')
    .action(async (period: string, { series, reason, json }: RunFlags & { reason?: string }) => {
      const options = { reason, onVaultShut };
      const { state, changed, unheard, ...name } = await signal(
        { period, series },
        command,
        options,
      );
      const title = `${name.series} ${name.period}`;

      if (json) printJson({ ...name, state, changed });
      else print(changed ? `${title} is ${state}. ${effect}` : `${title} is already ${state}.`);
      if (changed) say(`To follow it: billonce status ${runArguments(name)} --watch`);
      if (unheard === undefined) return;
      say(
        `The workflow was not signalled (${unheard}). The stop holds, and the workflow will find it.`,
      );
      // The call that is still waiting for Temporal would keep the process alive.
      process.stdout.write('', () => process.exit());
    });
}

function onVaultShut({ series, period }: RunName): void {
  say(`The vault now lets no charge through for ${series} ${period}.`);
}
