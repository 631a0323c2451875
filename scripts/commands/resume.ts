import { stopWatchingDeclines } from '../../ledger/runs.js';
import { commitCommand } from '../../runs/command.js';
import { EVERY_SERVICE, checkAccount, withConnections } from '../../runs/connections.js';
import { runArguments, runNameFrom } from '../../runs/run-name.js';
import { requireRun } from '../../runs/status.js';
import { wakeRun } from '../../runs/workflow.js';
import { print, printJson, say } from '../output/terminal.js';
import { type RunFlags, commandOnRun } from '../run-options.js';

export const command = commandOnRun('resume')
  .option('--allow-declines', 'do not pause again on a spike in declines')
  .action(async (period: string, flags: RunFlags & { allowDeclines?: true }) => {
    const name = runNameFrom(period, flags.series);
    const changed = await withConnections(EVERY_SERVICE, async (connections) => {
      const { database, settings } = connections;
      const run = await requireRun(database, name);
      await checkAccount(connections);
      const temporal = await connections.temporal();
      if (flags.allowDeclines) await stopWatchingDeclines(database, run);
      const resumed = await commitCommand(connections, name, 'resume');
      if (resumed) await wakeRun(temporal, settings, name, 'resume');
      return resumed;
    });

    const state = changed ? 'active' : 'finished';
    if (flags.json) printJson({ ...name, state, changed });
    else print(`${name.series} ${name.period} is ${state}.`);
    if (changed) say(`To follow it: billonce status ${runArguments(name)} --watch`);
  });
