import { poll } from '../../embedded/poll.js';

const TIMEOUT_MS = 180_000;

type Falsy = false | 0 | '' | null | undefined;

/** The condition's first truthy value. If the condition throws, so does this. */
export async function waitUntil<Value>(
  condition: () => Value | Falsy | Promise<Value | Falsy>,
  description = condition.toString(),
): Promise<Value> {
  const value = await poll(async () => (await condition()) || undefined, TIMEOUT_MS);
  if (value === undefined) throw new Error(`Gave up waiting until: ${description}`);
  return value;
}
