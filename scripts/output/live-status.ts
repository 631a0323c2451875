import { createLogUpdate } from 'log-update';
import type { RunStatus, StatusDetails } from '../../core/index.js';
import type { RunView } from './progress.js';
import { summaryLines } from './status.js';
import { plain } from './terminal.js';

/** The status, redrawn in place at a terminal. */
export class LiveStatus implements RunView {
  readonly #screen = createLogUpdate(process.stderr, { showCursor: true });
  #details?: StatusDetails;

  readonly keepDetails = (details?: StatusDetails): void => {
    this.#details = details;
  };

  show(status: RunStatus): void {
    this.#draw(summaryLines({ ...this.#details, ...status }));
  }

  note(line: string): void {
    this.#draw([line]);
  }

  clear(): void {
    this.#screen.clear();
  }

  /** Lines that have scrolled off the screen could not be erased, so it draws only what fits. */
  #draw(lines: string[]): void {
    const { rows, columns } = process.stderr;
    const fitting = lines.slice(0, (rows || 24) - 1);
    this.#screen(fitting.map((line) => plain(line).slice(0, columns || 80)).join('\n'));
  }
}
