import { InvalidArgumentError } from 'commander';
import type { Page, PageOptions } from '../core/index.js';

const PAGE_SIZE = 1000;

/** The items of one of the library's lists, up to `most`, read a page at a time. */
export async function* itemsOf<Item>(
  list: (page: PageOptions) => Promise<Page<Item>>,
  most = Infinity,
): AsyncGenerator<Item> {
  let after: string | undefined;
  for (let left = most; left > 0; left -= PAGE_SIZE) {
    const { items, next } = await list({ after, limit: Math.min(left, PAGE_SIZE) });
    yield* items;
    if (next === null) return;
    after = next;
  }
}

export async function allOf<Item>(
  list: (page: PageOptions) => Promise<Page<Item>>,
  most?: number,
): Promise<Item[]> {
  const all = [];
  for await (const item of itemsOf(list, most)) all.push(item);
  return all;
}

/** Reads `--limit`. */
export function countFrom(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number above zero.');
}
