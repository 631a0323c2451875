import { missing } from './errors.js';
import type { Row } from './records.js';

export interface PageQuery {
  limit: number;
  starting_after?: string;
  ending_before?: string;
  created?: { gt?: number; gte?: number; lt?: number; lte?: number };
}

export interface Page<T> {
  data: T[];
  hasMore: boolean;
}

/** Rows whose key in this index is one of these; an absent key selects every row. */
export type Selection<Index> = readonly [Index, string | readonly string[] | undefined];

// An id carries its row's position, which saves a map entry for every object. These two are
// inverses modulo 2^32, and scramble it so that no client can come to rely on the order of ids.
const SCRAMBLE = 0x9e3779b1;
const UNSCRAMBLE = 0x0e8b2f51;
const POSITION_DIGITS = 8;

/** The first of `0..length` for which `holds` is true, given that it stays true from there on. */
function firstWhere(length: number, holds: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function rank(positions: readonly number[], position: number): number {
  return firstWhere(positions.length, (index) => (positions[index] as number) >= position);
}

/** For each key, the ascending positions of the rows that have it. */
class Index<T> {
  /** Most keys have one row, which is kept without an array around it. */
  readonly #positions = new Map<string, number | number[]>();

  constructor(private readonly keyOf: (row: T) => string | null) {}

  get keys(): string[] {
    return [...this.#positions.keys()];
  }

  positions(key: string): number[] {
    const found = this.#positions.get(key) ?? [];
    return typeof found === 'number' ? [found] : found;
  }

  update(position: number, before: T | undefined, after: T): void {
    const oldKey = before === undefined ? null : this.keyOf(before);
    const newKey = this.keyOf(after);
    if (oldKey === newKey) return;
    if (oldKey !== null) {
      const positions = this.positions(oldKey);
      positions.splice(rank(positions, position), 1);
      this.#positions.set(oldKey, positions);
    }
    if (newKey !== null) {
      const positions = this.positions(newKey);
      positions.splice(rank(positions, position), 0, position);
      this.#positions.set(newKey, positions.length === 1 ? position : positions);
    }
  }
}

/**
 * Objects of one kind, oldest first. Rows are replaced and never changed, so an event or a stored
 * answer keeps its snapshot by merely holding on to the row.
 */
export class Table<T extends Row, IndexName extends string> {
  readonly #rows: T[] = [];
  readonly #positionsOfChosenIds = new Map<string, number>();
  /** Each is built when it is first read, so one that nobody reads costs nothing. */
  readonly #indexes = new Map<IndexName, Index<T>>();

  constructor(
    private readonly noun: string,
    private readonly idPrefix: string,
    private readonly keysOf: Record<IndexName, (row: T) => string | null>,
  ) {}

  /** The id for the next new row. */
  nextId(): string {
    const scrambled = Math.imul(this.#rows.length, SCRAMBLE) >>> 0;
    return this.idPrefix + scrambled.toString(16).padStart(POSITION_DIGITS, '0');
  }

  /** Adds a row, or replaces the one with its id. */
  put(row: T): T {
    let position = this.#positionOf(row.id);
    if (position === undefined) {
      position = this.#rows.length;
      if (row.id !== this.nextId()) this.#positionsOfChosenIds.set(row.id, position);
    }
    for (const index of this.#indexes.values()) {
      index.update(position, this.#rows[position], row);
    }
    this.#rows[position] = row;
    return row;
  }

  find(id: string): T | undefined {
    const position = this.#positionOf(id);
    return position === undefined ? undefined : this.#rows[position];
  }

  get(id: string, param?: string): T {
    const row = this.find(id);
    if (!row) throw missing(this.noun, id, param);
    return row;
  }

  keys(index: IndexName): string[] {
    return this.#index(index).keys;
  }

  /** Oldest first. */
  slice([index, key]: readonly [IndexName, string | undefined], start = 0, end?: number): T[] {
    if (key === undefined) return this.#rows.slice(start, end);
    return this.#rowsAt(this.#index(index).positions(key).slice(start, end));
  }

  /** Newest first, as Stripe lists. */
  page(query: PageQuery, [index, keys]: Selection<IndexName>): Page<T> {
    const [from, to] = this.#bounds(query);
    const towardsNewer = query.ending_before !== undefined;
    const nearestCursor = (start: number, end: number): [number, number] =>
      towardsNewer
        ? [start, Math.min(end, start + query.limit + 1)]
        : [Math.max(start, end - query.limit - 1), end];

    let candidates: T[];
    if (keys === undefined) {
      candidates = this.#rows.slice(...nearestCursor(from, to));
    } else {
      const positions = [...new Set([keys].flat())].flatMap((key) => {
        const all = this.#index(index).positions(key);
        return all.slice(...nearestCursor(rank(all, from), rank(all, to)));
      });
      candidates = this.#rowsAt(positions.sort((a, b) => a - b));
    }
    const data = towardsNewer ? candidates.slice(0, query.limit) : candidates.slice(-query.limit);
    return { data: data.reverse(), hasMore: candidates.length > query.limit };
  }

  /** Like `page`, for a condition that has no index. */
  pageWhere(query: PageQuery, selection: Selection<IndexName>, keep: (row: T) => boolean): Page<T> {
    const towardsNewer = query.ending_before !== undefined;
    const cursor = towardsNewer ? 'ending_before' : 'starting_after';
    const nearestFirst: T[] = [];
    for (let next = query, hasMore = true; hasMore && nearestFirst.length <= query.limit;) {
      const page = this.page({ ...next, limit: query.limit + 1 }, selection);
      const rows = towardsNewer ? page.data.reverse() : page.data;
      nearestFirst.push(...rows.filter(keep));
      next = { ...query, [cursor]: rows.at(-1)?.id };
      hasMore = page.hasMore;
    }
    const data = nearestFirst.slice(0, query.limit);
    return {
      data: towardsNewer ? data.reverse() : data,
      hasMore: nearestFirst.length > query.limit,
    };
  }

  /** The positions that the dates and the cursor leave: from the first, up to the second. */
  #bounds({ created = {}, starting_after, ending_before }: PageQuery): [number, number] {
    const { gt = -Infinity, gte = -Infinity, lt = Infinity, lte = Infinity } = created;
    const firstCreatedFrom = (seconds: number): number =>
      firstWhere(this.#rows.length, (position) => (this.#rows[position] as T).created >= seconds);
    let from = firstCreatedFrom(Math.max(gt + 1, gte));
    let to = firstCreatedFrom(Math.min(lt, lte + 1));
    if (ending_before !== undefined) {
      from = Math.max(from, this.#cursor(ending_before, 'ending_before') + 1);
    }
    if (starting_after !== undefined) {
      to = Math.min(to, this.#cursor(starting_after, 'starting_after'));
    }
    return [from, to];
  }

  #cursor(id: string, param: string): number {
    const position = this.#positionOf(id);
    if (position === undefined) throw missing(this.noun, id, param);
    return position;
  }

  #positionOf(id: string): number | undefined {
    const carried = Math.imul(parseInt(id.slice(-POSITION_DIGITS), 16), UNSCRAMBLE) >>> 0;
    return this.#rows[carried]?.id === id ? carried : this.#positionsOfChosenIds.get(id);
  }

  #rowsAt(positions: number[]): T[] {
    return positions.map((position) => this.#rows[position] as T);
  }

  #index(name: IndexName): Index<T> {
    let index = this.#indexes.get(name);
    if (!index) {
      index = new Index(this.keysOf[name]);
      for (const [position, row] of this.#rows.entries()) index.update(position, undefined, row);
      this.#indexes.set(name, index);
    }
    return index;
  }
}
