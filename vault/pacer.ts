import { setTimeout as sleep } from 'node:timers/promises';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Database } from '../core/platform/database.js';
import { ProxyRefusal } from './refusals.js';
import type { StripeRequest } from './request.js';

export interface Pace {
  /** Requests a second to each endpoint, and to all of them together. */
  rate: number;
  overallRate: number;
  concurrency: number;
}

/** Stripe allows a sandbox this many requests a second in all, and a live account as many per endpoint. */
const SANDBOX_LIMIT = 25;

export function choosePace(
  livemode: boolean,
  given: { rate?: number; concurrency?: number },
): Pace {
  const rate = given.rate ?? (livemode ? 20 : 10);
  // A charge is a create and a confirm. A test key with a rate above the limit is no plain sandbox.
  const overallRate = rate * (livemode || rate > SANDBOX_LIMIT ? 4 : 2);
  const concurrency = given.concurrency ?? Math.min(Math.max(2 * rate, 10), 500);
  return { rate, overallRate, concurrency };
}

const MAX_WAITING = 10_000;
const MAX_WAIT_MS = 30_000;
/** Stays just under the rate, so that jitter on the way to Stripe does not earn a 429. */
const HEADROOM = 0.995;
/** A booking covers those waiting, up to this far ahead, so that replicas take turns. */
const LONGEST_BOOKING_MS = 100;
/** It covers at least this much, which at a high rate spares most requests the round trip. */
const SHORTEST_BOOKING_MS = 2;
/** A slot that was missed by more than this is dropped, or a stall would end in a burst. */
const SLOT_LIFE_MS = 100;
/** While writes are being sent, the account's lists together get this much of the places and the rate. */
const LISTS_SHARE = 0.25;
/** Writes count as being sent for this long after each. */
const WRITING_MS = 3000;

type Paced = Pick<StripeRequest, 'method' | 'endpoint' | 'parameters'>;

/** A page of a whole account's list, as against one customer's or one payment's, which a charge may need. */
function listsAccount({ method, endpoint, parameters }: Paced): boolean {
  const isOfOne =
    endpoint.includes(':id') ||
    ['customer', 'payment_intent', 'charge'].some((name) => parameters.has(name));
  return method === 'GET' && parameters.has('limit') && !isOfOne;
}

/** Resolves with the function that gives the place back. */
function takePlace(places: LimitFunction): Promise<() => void> {
  return new Promise((taken) => {
    void places(() => new Promise<void>((leave) => taken(leave)));
  });
}

/** An endpoint's queue, and the slots that this replica has booked for it. */
interface Lane {
  queue: LimitFunction;
  slots: number;
  bookedAt: number;
  nextSlotAt: number;
  spacingMs: number;
}

/** Gives each request its turn at Stripe, from a schedule that all replicas share. */
export class Pacer {
  readonly #database: Database;
  readonly #pace: Pace;
  readonly #lanes = new Map<string, Lane>();
  readonly #places: LimitFunction;
  readonly #listPlaces = pLimit(1);
  /** First attempts wait for a look at events, so that must not queue behind a long read. */
  readonly #eventPlaces = pLimit(1);
  #wroteAt = -Infinity;
  #waiting = 0;
  #stopped = false;

  constructor(database: Database, pace: Pace) {
    this.#database = database;
    this.#pace = pace;
    this.#places = pLimit(pace.concurrency);
  }

  get waiting(): number {
    return this.#waiting;
  }

  get inFlight(): number {
    return this.#places.activeCount;
  }

  /** Resolves when the request may go, with the function to call once it is over. */
  async turn(request: Paced, callerLeft: () => boolean): Promise<() => void> {
    if (this.#waiting >= MAX_WAITING) throw new ProxyRefusal('vault_busy');
    const giveUpAt = performance.now() + MAX_WAIT_MS;
    const checkStillWanted = (): void => {
      if (this.#stopped) throw new ProxyRefusal('vault_unavailable', 'The vault is shutting down.');
      if (callerLeft() || performance.now() > giveUpAt) throw new ProxyRefusal('vault_busy');
    };
    const { method, endpoint } = request;
    const lane = this.#lane(endpoint);
    if (method === 'POST') this.#wroteAt = performance.now();
    this.#waiting += 1;
    const leaveLists = listsAccount(request) ? await this.#takeListPlace(endpoint) : undefined;
    let leavePlace: (() => void) | undefined;
    const leave = (wasSent: boolean): void => {
      leavePlace?.();
      leaveLists?.(wasSent);
    };
    try {
      // Only the head of a lane holds a place while it waits, so one endpoint cannot starve another.
      await lane.queue(async () => {
        checkStillWanted();
        leavePlace = await takePlace(this.#places);
        await this.#takeSlot(endpoint, lane);
        checkStillWanted();
      });
      return () => leave(true);
    } catch (error) {
      leave(false);
      throw error;
    } finally {
      this.#waiting -= 1;
    }
  }

  async slowDown(endpoint: string): Promise<void> {
    await this.#database.query('SELECT billonce_vault.slow_down($1)', [endpoint]);
  }

  shareAmong(replicas: number): void {
    this.#places.concurrency = Math.max(1, Math.floor(this.#pace.concurrency / replicas));
  }

  /** Refuses the requests that are still waiting. */
  stop(): void {
    this.#stopped = true;
  }

  #lane(endpoint: string): Lane {
    const known = this.#lanes.get(endpoint);
    if (known) return known;
    const lane = { queue: pLimit(1), slots: 0, bookedAt: 0, nextSlotAt: 0, spacingMs: 0 };
    this.#lanes.set(endpoint, lane);
    return lane;
  }

  /** Lists are slow and many, and would otherwise take most of the places from a run that is charging. */
  async #takeListPlace(endpoint: string): Promise<(wasSent: boolean) => void> {
    const listPlaces = endpoint === 'GET /v1/events' ? this.#eventPlaces : this.#listPlaces;
    const isWriting = (): boolean => performance.now() - this.#wroteAt < WRITING_MS;
    const resize = (): void => {
      const places = this.#places.concurrency * (isWriting() ? LISTS_SHARE : 1);
      listPlaces.concurrency = Math.max(1, Math.floor(places));
    };
    resize();
    const leave = await takePlace(listPlaces);
    // Holding a place this long turns a share of the places into the same share of the rate.
    const heldUntil = performance.now() + (1000 * this.#pace.concurrency) / this.#pace.overallRate;
    return (wasSent) => {
      resize();
      if (wasSent && isWriting()) setTimeout(leave, Math.max(0, heldUntil - performance.now()));
      else leave();
    };
  }

  async #takeSlot(endpoint: string, lane: Lane): Promise<void> {
    const lateMs = performance.now() - Math.max(lane.bookedAt, lane.nextSlotAt);
    if (lane.slots === 0 || lateMs > SLOT_LIFE_MS) {
      await this.#book(endpoint, lane);
    }
    const waitMs = lane.nextSlotAt - performance.now();
    lane.slots -= 1;
    lane.nextSlotAt += lane.spacingMs;
    if (waitMs >= 1) await sleep(waitMs);
  }

  async #book(endpoint: string, lane: Lane): Promise<void> {
    const { rate, overallRate } = this.#pace;
    const slotsIn = (ms: number): number => Math.ceil(Math.min((rate * ms) / 1000, MAX_WAITING));
    const wanted = Math.max(lane.queue.pendingCount + 1, slotsIn(SHORTEST_BOOKING_MS));
    const slots = Math.min(wanted, slotsIn(LONGEST_BOOKING_MS));
    const { rows } = await this.#database.query<{ wait_ms: number; spacing_ms: number }>(
      'SELECT * FROM billonce_vault.book_slots($1, $2, $3, $4)',
      [endpoint, slots, rate * HEADROOM, overallRate],
    );
    for (const booking of rows) {
      lane.slots = slots;
      lane.bookedAt = performance.now();
      lane.nextSlotAt = lane.bookedAt + booking.wait_ms;
      lane.spacingMs = booking.spacing_ms;
    }
  }
}
