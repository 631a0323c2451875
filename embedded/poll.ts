import { setTimeout as sleep } from 'node:timers/promises';

/** The first truthy answer of `check`, or undefined once the time is up. */
export async function poll<Answer>(
  check: () => Answer | false | undefined | Promise<Answer | false | undefined>,
  timeoutMs: number,
  intervalMs = 50,
): Promise<Answer | undefined> {
  const deadline = performance.now() + timeoutMs;
  do {
    const answer = await check();
    if (answer) return answer;
    await sleep(intervalMs);
  } while (performance.now() < deadline);
  return undefined;
}
