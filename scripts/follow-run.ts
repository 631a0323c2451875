import { type RunName, type RunStatus, runArguments, wait } from '../core/index.js';
import { messageOf } from '../core/platform/errors.js';
import { untilInterrupted } from '../core/platform/signals.js';
import { ProgressBar, type RunView } from './output/progress.js';
import { say } from './output/terminal.js';

/** Shows progress until every bill has had its first try. Ctrl-C only stops the watching. */
export async function followRun(
  name: RunName,
  view: RunView = new ProgressBar(),
): Promise<RunStatus> {
  const detach = new AbortController();
  void untilInterrupted().then(() => detach.abort());
  const status = await wait(name, {
    signal: detach.signal,
    onStatus: (seen) => view.show(seen),
    onDetails: view.keepDetails,
    onTrouble: (error) => view.note(`Waiting for the ledger: ${messageOf(error)}`),
  });
  view.clear();
  if (detach.signal.aborted) {
    say(`Detached. The run goes on; to stop it: billonce cancel ${runArguments(name)}`, 'yellow');
  }
  return status;
}
