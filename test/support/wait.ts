import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 180_000;
const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

type Falsy = false | 0 | '' | null | undefined;

/** The condition's first truthy value. If the condition throws, so does this. */
export async function waitUntil<Value>(
  condition: () => Value | Falsy | Promise<Value | Falsy>,
  description = condition.toString(),
): Promise<Value> {
  const startedMs = performance.now();
  for (
    let checkedMs = startedMs;
    checkedMs < startedMs + TIMEOUT_MS;
    checkedMs = performance.now()
  ) {
    const value = await condition();
    if (value) return value;
    await sleep(pauseAfter(performance.now() - checkedMs, checkedMs - startedMs));
  }
  throw new Error(`Gave up waiting until: ${description}`);
}

/** As a wait goes on, a costly check is made less often, or it would slow the work that it awaits. */
function pauseAfter(checkMs: number, waitedMs: number): number {
  return Math.max(SHORTEST_PAUSE_MS, Math.min(10 * checkMs, waitedMs / 3, LONGEST_PAUSE_MS));
}
