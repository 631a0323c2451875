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
