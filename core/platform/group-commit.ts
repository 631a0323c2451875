import { setTimeout as sleep } from 'node:timers/promises';
import { isBug } from './bugs.js';

interface Waiting<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

const MAX_GROUP_SIZE = 1000;
const MAX_SPACING_MS = 50;

/**
 * Lets concurrent callers share one statement and one disk flush. A lone call goes out at once;
 * calls that arrive while a group is being written form the next group.
 * `write` is all or nothing, and returns one result per item, in order. An outage fails the whole
 * group. A bug fails only the items that cause it.
 *
 * With `spacingMs`, each item beyond a group's first puts the next group off by that long, up to
 * 50 ms. Under load, groups then grow until a statement's fixed cost no longer matters.
 */
export function groupCommit<Item, Result>(
  write: (items: Item[]) => Promise<Result[]>,
  spacingMs = 0,
): (item: Item) => Promise<Result> {
  const queue: Waiting<Item, Result>[] = [];
  let writing = false;

  async function writeGroup(group: Waiting<Item, Result>[]): Promise<void> {
    try {
      const results = await write(group.map(({ item }) => item));
      group.forEach(({ resolve }, index) => resolve(results[index] as Result));
    } catch (error) {
      if (group.length === 1 || !isBug(error)) {
        for (const { reject } of group) reject(error);
        return;
      }
      const half = Math.ceil(group.length / 2);
      await writeGroup(group.slice(0, half));
      await writeGroup(group.slice(half));
    }
  }

  async function drain(): Promise<void> {
    while (queue.length > 0) {
      const group = queue.splice(0, MAX_GROUP_SIZE);
      const waitMs = Math.min((group.length - 1) * spacingMs, MAX_SPACING_MS);
      await Promise.all([writeGroup(group), waitMs > 0 && sleep(waitMs)]);
    }
    writing = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      queue.push({ item, resolve, reject });
      if (writing) return;
      writing = true;
      setImmediate(() => void drain());
    });
}
