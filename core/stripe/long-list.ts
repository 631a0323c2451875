/** Part of a list, by creation time in Unix seconds. Both ends count. */
export interface Slice {
  created: { gte?: number; lte?: number };
  starting_after?: string;
}

export interface Listed {
  id: string;
  created: number;
}

export interface ListReader<Item> {
  pageSize: number;
  /** The slice's newest page. */
  read: (slice: Slice) => Promise<{ data: Item[]; has_more: boolean }>;
  /** How many pages are worth having in flight. */
  width: () => Promise<number>;
}

/** A split costs at most one call. These bound them, as a share of the pages read and beyond it. */
const SPARE_SHARE = 0.15;
const SPARE_CALLS = 12;

/**
 * A whole list, in no order, each object once. Stripe gives one page after another, so the list is
 * split by creation time as its pages show where the objects lie. Those of one second stay together.
 */
export async function* readLongList<Item extends Listed>(
  { pageSize, read, width }: ListReader<Item>,
  created: Slice['created'] = {},
): AsyncGenerator<Item[]> {
  type Reply = { slice: Slice } & Awaited<ReturnType<typeof read>>;
  const inFlight = new Map<Slice, Promise<Reply>>();
  const send = (slice: Slice): void => {
    const reply = read(slice).then((page) => ({ slice, ...page }));
    // The caller may stop early, or another page may fail first.
    reply.catch(() => undefined);
    inFlight.set(slice, reply);
  };

  let spareCalls = SPARE_CALLS;
  let pagesRead = 0;
  send({ created });
  while (inFlight.size > 0) {
    const { slice, data, has_more: hasMore } = await Promise.race(inFlight.values());
    inFlight.delete(slice);
    // First, so that a caller who has read enough pays for no further page of this slice.
    yield data;
    const fullness = data.length / pageSize;
    pagesRead += fullness;
    // A split is charged a whole call, and gets back what the last page of its slice held.
    spareCalls += SPARE_SHARE * fullness + (hasMore ? 0 : fullness);
    if (hasMore) {
      const room = (await width()) - inFlight.size - 1;
      const rest = split(slice, data, Math.floor(Math.min(room, spareCalls)), pagesRead);
      spareCalls -= rest.length - 1;
      rest.forEach(send);
    }
  }
}

/** What is left of a slice after this page, with up to `mostCuts` cuts. The parts cover it exactly. */
function split({ created }: Slice, page: Listed[], mostCuts: number, pagesRead: number): Slice[] {
  const times = page.map((item) => item.created);
  const oldest = Math.min(...times);
  const secondsPerPage = Math.max(...times) - oldest + 1;
  const pagesLeft = (oldest - (created.gte ?? 0)) / secondsPerPage;
  // Short slices waste calls and long ones finish late, so they grow as the list proves long.
  const [fewestPages, mostPages] = [Math.min(1 + pagesRead / 20, 8), 4 + pagesRead / 3];
  const cuts = Math.max(0, Math.min(mostCuts, Math.floor(pagesLeft / fewestPages) - 1));
  const step = Math.floor(secondsPerPage * Math.min(pagesLeft / (cuts + 1), mostPages));

  const start = (part: number): number => oldest - (part + 1) * step;
  return Array.from({ length: cuts + 1 }, (_, part) => ({
    created: {
      gte: part === cuts ? created.gte : start(part),
      lte: part === 0 ? created.lte : start(part - 1) - 1,
    },
    ...(part === 0 && { starting_after: page.at(-1)?.id }),
  }));
}
