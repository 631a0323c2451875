import { expect, test } from 'vitest';
import { groupCommit } from '../../../core/platform/group-commit.js';

const outcomesOf = async (calls) =>
  (await Promise.allSettled(calls)).map(({ value, reason }) => value ?? reason.message);

test('a bug fails the item that causes it, and none of its neighbours', async () => {
  const double = groupCommit(async (items) => {
    if (items.includes(3)) throw new TypeError('bad item');
    return items.map((item) => item * 2);
  });

  expect(await outcomesOf([1, 2, 3, 4, 5].map(double))).toEqual([2, 4, 'bad item', 8, 10]);
});

test('an outage fails the whole group with one try', async () => {
  let writes = 0;
  const write = groupCommit(async () => {
    writes += 1;
    throw new Error('down');
  });

  expect(await outcomesOf([1, 2, 3].map(write))).toEqual(['down', 'down', 'down']);
  expect(writes).toBe(1);
});

test('with spacing, the calls after a large group wait to be written together', async () => {
  const groups = [];
  const write = groupCommit(async (items) => {
    groups.push({ items, atMs: performance.now() });
    return items;
  }, 20);
  const startedAtMs = performance.now();

  await Promise.all([1, 2, 3].map(write));
  await Promise.all([4, 5].map(write));

  expect(groups).toMatchObject([{ items: [1, 2, 3] }, { items: [4, 5] }]);
  expect(groups[1].atMs - startedAtMs).toBeGreaterThan(35);
});
