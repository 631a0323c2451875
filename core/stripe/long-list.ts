import { type Listed, type Part, type Slice, Splitter } from './split-list.js';

/** A list, or what an earlier reading left of it. */
export interface Unread {
  slices: Slice[];
}

export interface ListPage<List, Item> {
  list: List;
  /** Newest first. */
  items: Item[];
  /** All that this page and those before it leave of the list. A later reading can go on from these. */
  slices: Slice[];
}

export interface ListReader<List, Item> {
  pageSize: number;
  /** The slice's newest page. The signal is aborted once no more pages are wanted. */
  read: (
    list: List,
    slice: Slice,
    signal: AbortSignal,
  ) => Promise<{ data: Item[]; has_more: boolean }>;
  /** How many pages are worth having in flight. */
  width: () => Promise<number>;
}

/**
 * Whole lists, in no order, each object once. Stripe gives one page after another, so the lists are
 * read side by side, and split by creation time while there is room for more pages in flight.
 */
export async function* readLongLists<List extends Unread, Item extends Listed>(
  { pageSize, read, width }: ListReader<List, Item>,
  lists: List[],
): AsyncGenerator<ListPage<List, Item>> {
  type OfList = Part & { list: List };
  const waiting: OfList[] = lists.flatMap((list) => list.slices.map((slice) => ({ list, slice })));
  const inFlight = new Set<OfList>();
  const replies = new Replies<[OfList, Awaited<ReturnType<typeof read>>]>();
  const splitter = new Splitter(pageSize);
  const stop = new AbortController();
  try {
    while (waiting.length + inFlight.size > 0) {
      const most = waiting.length + inFlight.size > 1 ? await width() : 1;
      for (const part of waiting.splice(0, Math.max(0, most - inFlight.size))) {
        inFlight.add(part);
        replies.add(read(part.list, part.slice, stop.signal).then((page) => [part, page]));
      }

      const [part, { data, has_more: hasMore }] = await replies.next();
      inFlight.delete(part);
      const { list } = part;
      const others = [...inFlight, ...waiting];
      const slices = others.filter((other) => other.list === list).map(({ slice }) => slice);
      if (hasMore) slices.push({ ...part.slice, starting_after: data.at(-1)?.id });
      // First, so that a caller who has read enough pays for no further page.
      yield { list, items: data, slices };

      if (hasMore) {
        const rest = splitter.split(part, data, others, await width());
        waiting.unshift(...rest.map((next) => ({ ...next, list })));
      } else splitter.finish(part, data);
    }
  } finally {
    stop.abort();
  }
}

/** Promises in the order in which they settle. `Promise.race` would starve the later ones. */
class Replies<Value> {
  readonly #settled: Promise<Value>[] = [];
  #wake?: () => void;

  add(reply: Promise<Value>): void {
    const note = (): void => {
      this.#settled.push(reply);
      this.#wake?.();
    };
    reply.then(note, note);
  }

  async next(): Promise<Value> {
    for (;;) {
      const reply = this.#settled.shift();
      if (reply) return reply;
      await new Promise<void>((wake) => (this.#wake = wake));
    }
  }
}
