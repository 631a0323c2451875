import { createLogUpdate } from 'log-update';
import type { RunStatus } from '../../core/runs/run-status.js';
import type { StatusDetails } from '../../core/runs/status-details.js';
import type { RunView } from './progress.js';
import { standingLines } from './status.js';
import { plain } from './terminal.js';

const DETAILS_EVERY_MS = 1000;

/** The status, redrawn in place at a terminal. */
export class LiveStatus implements RunView {
  readonly #screen = createLogUpdate(process.stderr, { showCursor: true });
  readonly #readDetails: () => Promise<StatusDetails>;
  #details?: StatusDetails;
  #nextReadAtMs = 0;

  constructor(readDetails: () => Promise<StatusDetails>) {
    this.#readDetails = readDetails;
  }

  show(status: RunStatus): void {
    if (Date.now() >= this.#nextReadAtMs) void this.#refreshDetails();
    this.#draw(standingLines({ ...this.#details, ...status }));
  }

  note(line: string): void {
    this.#draw([line]);
  }

  clear(): void {
    this.#screen.clear();
  }

  /** In the background, so that a slow vault never holds up the counts. */
  async #refreshDetails(): Promise<void> {
    this.#nextReadAtMs = Infinity;
    this.#details = await this.#readDetails().catch(() => undefined);
    this.#nextReadAtMs = Date.now() + DETAILS_EVERY_MS;
  }

  /** Lines that have scrolled off the screen could not be erased, so it draws only what fits. */
  #draw(lines: string[]): void {
    const { rows, columns } = process.stderr;
    const fitting = lines.slice(0, (rows || 24) - 1);
    this.#screen(fitting.map((line) => plain(line).slice(0, columns || 80)).join('\n'));
  }
}
