import { runArguments, signal } from '../../core/index.js';
import { print, printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

export const command = commandOnRun('resume')
  .option('--allow-declines', 'do not pause again on a spike in declines')
  .action(async (period: string, flags: RunFlags & { allowDeclines?: true }) => {
    const { series, allowDeclines, json } = flags;
    const run = await signal({ period, series }, 'resume', { allowDeclines });
    if (json) printJson(run);
    else print(`${run.series} ${run.period} is ${run.state}.`);
    if (run.changed) say(`To follow it: billonce status ${runArguments(run)} --watch`);
  });
