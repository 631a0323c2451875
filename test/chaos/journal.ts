import { appendFileSync } from 'node:fs';

export type Counts = Record<string, Record<string, number>>;

/** What the harness did, as a log on disk and as counts for the report. */
export class Journal {
  readonly counts: Counts = {};
  readonly #startedAtMs = performance.now();

  constructor(readonly file: string) {}

  get seconds() {
    return (performance.now() - this.#startedAtMs) / 1000;
  }

  note(text: string) {
    appendFileSync(this.file, `${new Date().toISOString()} +${this.seconds.toFixed(1)}s ${text}\n`);
  }

  count(group: string, name: string, times = 1) {
    addCounts(this.counts, { [group]: { [name]: times } });
    this.note(`${group}: ${name}`);
  }
}

export function addCounts(total: Counts, more: Counts) {
  for (const [group, counts] of Object.entries(more)) {
    const sums = (total[group] ??= {});
    for (const [name, times] of Object.entries(counts ?? {}))
      sums[name] = (sums[name] ?? 0) + times;
  }
  return total;
}
