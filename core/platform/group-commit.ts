import { isBug } from './bugs.js';

interface Waiting<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

const MAX_GROUP_SIZE = 1000;

/**
 * Lets concurrent callers share one statement and one disk flush. A lone call goes out at once;
 * calls that arrive while a group is being written form the next group, so nobody waits on a timer.
 * `write` is all or nothing, and returns one result per item, in order. An outage fails the whole
 * group. A bug fails only the items that cause it.
 */
export function groupCommit<Item, Result>(
  write: (items: Item[]) => Promise<Result[]>,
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
    while (queue.length > 0) await writeGroup(queue.splice(0, MAX_GROUP_SIZE));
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
