import { signal, stopProcess } from './server-process.js';
import { type State, recordedParts } from './state.js';

/** The worker goes first, while all that it needs to finish its charges in flight still runs. */
export async function stopParts(state: State): Promise<void> {
  const processes = recordedParts(state).flatMap(([, record]) => record.process ?? []);
  for (const frozen of processes) signal(frozen, 'SIGCONT');
  for (const running of processes.reverse()) await stopProcess(running);
}
