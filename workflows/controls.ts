import { CancellationScope, condition, setHandler } from '@temporalio/workflow';
import { RUN_COMMANDS, type RunCommand, type RunName } from '../core/domain/run.js';
import { activities } from './activities.js';
import { commandSignal, wakeSignal } from './messages.js';

const DESCRIPTIONS: Record<RunCommand, string> = {
  pause: 'Hold new charges until resume. Takes no input.',
  resume: 'Lift a pause that a signal made. Any other needs `billonce resume`. Takes no input.',
  cancel: 'Let charges in flight finish, then cancel every unpaid bill. Takes no input.',
  revoke: "Close the period's grant and kill its vault key, then cancel. Takes no input.",
};

/** The run's signals. A command counts once it is in the ledger; the workflow keeps no flag for it. */
export class Controls {
  /** Something has happened since the ledger was last read. */
  woken = false;
  readonly #run: RunName;
  #waiting: RunCommand[] = [];
  #obeying = false;

  constructor(run: RunName) {
    this.#run = run;
    for (const command of RUN_COMMANDS) {
      setHandler(commandSignal(command), (sent) => this.#hear(command, sent?.committed), {
        description: DESCRIPTIONS[command],
      });
    }
    setHandler(wakeSignal, () => void (this.woken = true), {
      description: 'Read the ledger again now. Takes no input.',
    });
    // The Cancel button of the Temporal UI.
    CancellationScope.current().cancelRequested.catch(() => this.#hear('cancel'));
  }

  /** Waits until every command heard is in the ledger. Call it just before reading the ledger. */
  async catchUp(): Promise<void> {
    await condition(() => !this.#obeying);
    this.woken = false;
  }

  async sleep(durationMs: number): Promise<void> {
    await condition(() => this.woken, durationMs, { summary: 'Until a bill is due, or a signal' });
  }

  #hear(command: RunCommand, committed = false): void {
    this.woken = true;
    // A reset delivers old signals again, and an old resume must not undo a later stop.
    this.#waiting = this.#waiting.filter((earlier) => earlier !== 'resume');
    if (committed) return;
    this.#waiting.push(command);
    if (!this.#obeying) void CancellationScope.nonCancellable(() => this.#obey());
  }

  async #obey(): Promise<void> {
    this.#obeying = true;
    // Lets the signals that came in the same task be heard first.
    await Promise.resolve();
    for (let command; (command = this.#waiting.shift());) {
      await activities.obeyCommand(this.#run, command);
    }
    this.#obeying = false;
    this.woken = true;
  }
}
