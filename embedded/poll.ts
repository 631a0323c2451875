import { setTimeout as sleep } from 'node:timers/promises';

const INTERVAL_MS = 50;

/** The first truthy answer of `check`, or undefined once the time is up. */
export async function poll<Answer>(
  check: () => Answer | false | undefined | Promise<Answer | false | undefined>,
  timeoutMs: number,
): Promise<Answer | undefined> {
  const deadline = performance.now() + timeoutMs;
  do {
    const answer = await check();
    if (answer) return answer;
    await sleep(INTERVAL_MS);
  } while (performance.now() < deadline);
  return undefined;
}
