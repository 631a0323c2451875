/** Part of a list, by creation time in Unix seconds. Both ends count. */
export interface Slice {
  created: { gte?: number; lte?: number };
  starting_after?: string;
}

export interface Listed {
  id: string;
  created: number;
}

/** Pages that lie next to each other and are about equally dense, such as those of one billing run. */
interface Burst {
  secondsPerPage: number;
  pages: number;
}

/** A slice, and what the pages before it say of it. */
export interface Part {
  slice: Slice;
  /** The newest second that is still unread. */
  top?: number;
  expectedPages?: number;
  burst?: Burst;
}

/** A cut costs at most one call. These bound them, as a share of the pages read and beyond it. */
const SPARE_SHARE = 0.25;
const SPARE_CALLS = 24;
const FEWEST_PAGES = 1.5;
/** A page that is this many times denser or sparser than a burst is no part of it. */
const SAME_BURST = 8;
/** Later pages may hold bursts that the average so far does not show. */
const HIDDEN_BURSTS = 4;
/** A list with no start is taken to reach back this far, or four times as far as it has been read. */
const LEAST_REACH_S = 2 * 365 * 86_400;
const REACH_FACTOR = 4;

/** How long a burst, and what lies before it, are taken to be. Both grow with what has been seen. */
const burstPagesLeft = (seen: number): number => 30 + 8 * seen;
const earlierPagesLeft = (seen: number): number => 100 + 10 * seen;

/**
 * Decides where to cut what is left of a slice. Stripe does not say how its objects are spread, so
 * this guesses from the pages so far. A wrong guess costs calls and time, and never an object.
 */
export class Splitter {
  readonly #pageSize: number;
  #spareCalls = SPARE_CALLS;
  #pagesRead = 0;
  #secondsRead = 0;
  #newest = 0;

  constructor(pageSize: number) {
    this.#pageSize = pageSize;
  }

  /** Takes note of a slice's last page. */
  finish({ slice, top }: Part, page: Listed[]): void {
    const fullness = page.length / this.#pageSize;
    this.#pagesRead += fullness;
    // A cut was charged a whole call, and gets back what this page held.
    this.#spareCalls += fullness * (1 + SPARE_SHARE);
    if (top !== undefined) this.#secondsRead += top - (slice.created.gte ?? top);
  }

  /** What this page leaves of its slice, in parts that cover it exactly. */
  split(part: Part, page: Listed[], others: Part[], width: number): Part[] {
    const { gte, lte } = part.slice.created;
    const times = page.map(({ created }) => created);
    const [newest, oldest] = [Math.max(...times), Math.min(...times)];
    this.#pagesRead++;
    this.#spareCalls += SPARE_SHARE;
    this.#secondsRead += (part.top ?? newest) - oldest;
    this.#newest = Math.max(this.#newest, newest);

    // The older half says more of what comes next.
    const secondsPerPage = Math.max(1, 2 * ((times[times.length >> 1] ?? newest) - oldest));
    const burst = burstOf(part, newest, secondsPerPage);
    const reach = Math.max(LEAST_REACH_S, REACH_FACTOR * (this.#newest - oldest));
    const secondsLeft = gte === undefined ? Math.min(reach, oldest) : Math.max(0, oldest - gte);
    const { pages, secondsFor } = this.#guess(secondsLeft, secondsPerPage, burst);

    // Only a slice with more than its share of all that is left is worth a cut.
    const allPages = others.reduce((sum, { expectedPages = 0 }) => sum + expectedPages, pages);
    const shares = pages / Math.max(FEWEST_PAGES, allPages / width);
    const most = Math.floor(Math.min(shares - 1, width - others.length - 1, this.#spareCalls));
    const cuts = Array.from({ length: Math.max(0, most) }, (_, at) =>
      Math.ceil(oldest - secondsFor((pages * (at + 1)) / (most + 1))),
    );
    const starts = [...new Set(cuts.filter((cut) => cut > (gte ?? 0))), gte];
    this.#spareCalls -= starts.length - 1;

    return starts.map((start, at) => {
      const above = starts[at - 1];
      const slice =
        above === undefined
          ? { created: { gte: start, lte }, starting_after: page.at(-1)?.id }
          : { created: { gte: start, lte: above - 1 } };
      const top = above === undefined ? oldest : above - 1;
      return { slice, top, expectedPages: pages / starts.length, burst };
    });
  }

  /** The pages in the seconds that are left: first the rest of the burst, then the list's average. */
  #guess(
    secondsLeft: number,
    secondsPerPage: number,
    burst: Burst,
  ): { pages: number; secondsFor: (pages: number) => number } {
    const nearSeconds = Math.min(secondsLeft, burstPagesLeft(burst.pages) * secondsPerPage);
    const near = nearSeconds / secondsPerPage;
    const farSeconds = secondsLeft - nearSeconds;
    const farPerPage = Math.max(secondsPerPage, this.#secondsRead / this.#pagesRead);
    const far = Math.min(
      (HIDDEN_BURSTS * farSeconds) / farPerPage,
      earlierPagesLeft(this.#pagesRead),
    );
    return {
      pages: near + far,
      // Squared, since the list is likelier to have ended the further back it goes.
      secondsFor: (pages) =>
        pages <= near
          ? pages * secondsPerPage
          : nearSeconds + farSeconds * ((pages - near) / far) ** 2,
    };
  }
}

/** The parts of one burst share its count, so they grow together. */
function burstOf({ burst, top = 0 }: Part, newest: number, secondsPerPage: number): Burst {
  const ratio = secondsPerPage / (burst?.secondsPerPage ?? Infinity);
  const goesOn =
    Math.max(ratio, 1 / ratio) < SAME_BURST && top - newest < SAME_BURST * secondsPerPage;
  const current = burst && goesOn ? burst : { secondsPerPage, pages: 0 };
  current.pages++;
  return current;
}
