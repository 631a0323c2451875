export const DAY_SECONDS = 86_400;

interface Task {
  dueAtMs: number;
  run: () => void;
  next?: Task;
}

/**
 * Simulator time: real time plus whatever has been skipped. It moves only in `catchUp`, so a
 * request sees one instant, and objects are always stored in the order of their `created`.
 */
export class Clock {
  #skippedMs = 0;
  #nowMs = Date.now();
  /** Tasks with the same delay fall due in the order they came, so a queue each needs no sorting. */
  readonly #queuesByDelay = new Map<number, { first: Task; last: Task }>();

  get nowSeconds(): number {
    return Math.floor(this.#nowMs / 1000);
  }

  after(delayMs: number, run: () => void): void {
    const task = { dueAtMs: this.#nowMs + delayMs, run };
    const queue = this.#queuesByDelay.get(delayMs);
    if (queue) queue.last = queue.last.next = task;
    else this.#queuesByDelay.set(delayMs, { first: task, last: task });
  }

  advance(seconds: number): void {
    this.#skippedMs += seconds * 1000;
    this.catchUp();
  }

  /** Runs what has fallen due, each task at its own time. */
  catchUp(): void {
    const targetMs = Math.max(this.#nowMs, Date.now() + this.#skippedMs);
    for (let task = this.#takeDue(targetMs); task; task = this.#takeDue(targetMs)) {
      this.#nowMs = task.dueAtMs;
      task.run();
    }
    this.#nowMs = targetMs;
  }

  #takeDue(byMs: number): Task | undefined {
    const [earliest] = [...this.#queuesByDelay].sort(
      ([, a], [, b]) => a.first.dueAtMs - b.first.dueAtMs,
    );
    if (!earliest) return undefined;
    const [delayMs, queue] = earliest;
    const task = queue.first;
    if (task.dueAtMs > byMs) return undefined;
    if (task.next) queue.first = task.next;
    else this.#queuesByDelay.delete(delayMs);
    return task;
  }
}
