import { sumOf } from '../../core/domain/statuses.js';
import type { OnProgress, RunStatus, WaitOptions } from '../../core/index.js';
import { formatCount, formatDuration } from './format.js';
import { plain, say } from './terminal.js';

const BAR_WIDTH = 24;
/** The rate is taken over this long, so that it follows a change without jumping about. */
const RATE_WINDOW_MS = 20_000;
/** In a log, one line this often. */
const LOG_EVERY_MS = 5000;

/** How a run is shown while someone waits for it. */
export interface RunView {
  show(status: RunStatus): void;
  /** Only a view that has this makes the wait read the details. */
  keepDetails?: WaitOptions['onDetails'];
  note(line: string): void;
  clear(): void;
}

/** A bar that is redrawn in place at a terminal, and a line now and then anywhere else. */
export class ProgressBar implements RunView {
  readonly #readings: { atMs: number; done: number }[] = [];
  #loggedAtMs = Date.now();

  show({ counts, exceptions, stall }: RunStatus): void {
    const total = sumOf(counts);
    const done = total - (counts.pending ?? 0) - (counts.unknown ?? 0);
    const filled = total === 0 ? BAR_WIDTH : Math.floor((BAR_WIDTH * done) / total);
    const parts = [
      `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${formatCount(done)}/${formatCount(total)}`,
    ];
    const rate = this.#rate(done);
    const waiting = exceptions.find(({ status }) => status === 'pending' || status === 'unknown');
    if (stall) parts.push(`waiting: ${stall.cause}`);
    else if (rate > 0)
      parts.push(`${rate.toFixed(1)}/s`, `${formatDuration((total - done) / rate)} left`);
    else if (waiting) parts.push(`waiting: ${waiting.reason}`);
    this.note(parts.join('  '));
  }

  note(line: string): void {
    if (process.stderr.isTTY) {
      this.clear();
      process.stderr.write(plain(line).slice(0, (process.stderr.columns || 80) - 1));
    } else if (Date.now() - this.#loggedAtMs >= LOG_EVERY_MS) {
      this.#loggedAtMs = Date.now();
      say(line);
    }
  }

  clear(): void {
    if (!process.stderr.isTTY) return;
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
  }

  #rate(done: number): number {
    const atMs = Date.now();
    this.#readings.push({ atMs, done });
    while (atMs - (this.#readings[0]?.atMs ?? atMs) > RATE_WINDOW_MS) this.#readings.shift();
    const [first = { atMs, done }] = this.#readings;
    return atMs === first.atMs ? 0 : ((done - first.done) * 1000) / (atMs - first.atMs);
  }
}

/** Says each step of the work, and below it how far a long read of Stripe has got. */
export async function withProgress<Result>(
  work: (onProgress: OnProgress) => Promise<Result>,
  sayStep: (step: string) => void = say,
): Promise<Result> {
  const bar = new ProgressBar();
  try {
    return await work((message, read) => {
      bar.clear();
      if (read) bar.note(message);
      else sayStep(message);
    });
  } finally {
    bar.clear();
  }
}
