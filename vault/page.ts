import type { Page } from './protocol.js';

/** `rows` were fetched with a limit of one more than the page holds. */
export function pageOf<Item>(rows: Item[], limit: number): Page<Item> {
  return { data: rows.slice(0, limit), has_more: rows.length > limit };
}
