import type { RunName } from '../billing/run.js';
import { messageOf } from '../platform/errors.js';
import { untilInterrupted } from '../platform/signals.js';
import type { Connections } from '../runs/connections.js';
import { runArguments } from '../runs/run-name.js';
import { type RunStatus, statusOf } from '../runs/status.js';
import { waitForFirstTries } from '../runs/wait.js';
import { ProgressBar, type RunView } from './output/progress.js';
import { say } from './output/terminal.js';

/** Shows progress until every bill has had its first try. Ctrl-C only stops the watching. */
export async function followRun(
  connections: Connections,
  name: RunName,
  view: RunView = new ProgressBar(),
): Promise<RunStatus> {
  const detach = new AbortController();
  void untilInterrupted().then(() => detach.abort());
  const status = await waitForFirstTries(connections, name, {
    signal: detach.signal,
    onStatus: (seen) => view.show(seen),
    onTrouble: (error) => view.note(`Waiting for the ledger: ${messageOf(error)}`),
  });
  view.clear();
  if (status) return status;
  say(`Detached. The run goes on; to stop it: billonce cancel ${runArguments(name)}`, 'yellow');
  return statusOf(connections, name);
}
