import { z } from 'zod';
import { MAX_REASON_LENGTH } from './domain/option-values.js';
import { Refusal } from './platform/errors.js';
import { readSettings } from './platform/settings.js';

export interface CallOptions {
  /** The settings, under the names that the command line reads. By default, `process.env`. */
  environment?: Record<string, string | undefined>;
  /** A user's personal token. By default, `BILLONCE_TOKEN`. The call is then theirs, within their role. */
  token?: string;
}

export interface ActorOptions {
  /** Who is asking and why, for the record. The default actor is the token's user, or else the system's. */
  actor?: string;
  reason?: string;
}

export interface Run {
  /** A month, an ISO week or a day: `2027-01`, `2027-W03` or `2027-01-15`. */
  period: string;
  /** By default, `monthly`. */
  series?: string;
}

/**
 * Customers and invoice references. The whole run is asked for by name, so that a filter that
 * matches nobody never means everybody.
 */
export type Customers = string[] | 'all';

export interface PageOptions {
  /** By default 100, and at most 1,000. */
  limit?: number;
  /** The `next` of the page before. */
  after?: string;
}

export interface Page<Item> {
  items: Item[];
  /** Null on the last page. */
  next: string | null;
}

export const DEFAULT_PAGE_SIZE = 100;
export const PAGE_OPTIONS = { limit: z.int().min(1).max(1000), after: z.string() };
export const ACTOR_OPTIONS = { actor: z.string(), reason: z.string() };
export const REASON = z.string().trim().min(1).max(MAX_REASON_LENGTH);
export const CUSTOMERS = z.union([z.literal('all'), z.array(z.string()).min(1)], {
  error: "name at least one customer, or give 'all'",
});

/** Refuses an option that is misspelt or of the wrong type: ignoring a guard could cost money. */
export function checkOptions<Options extends CallOptions>(
  options: Options,
  shape: Record<Exclude<keyof Options, keyof CallOptions>, z.ZodType>,
): void {
  check(options, z.strictObject({ ...shape, environment: z.any(), token: z.string() }).partial());
}

export function showsToken({ token, environment }: CallOptions): boolean {
  return (token ?? readSettings(environment).BILLONCE_TOKEN) !== undefined;
}

/** Checks arguments that must be given. Other fields pass, so a result can be handed back. */
export function checkRequired(values: object, shape: Record<string, z.ZodType>): void {
  check(values, z.object(shape));
}

function check(value: unknown, schema: z.ZodType): void {
  const { error } = schema.safeParse(value);
  if (error === undefined) return;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Refusal('Fix these options:', problems, 'invalid_options');
}

/** Pages a list that is cheap to read whole, so that only one page's items are described in full. */
export function pageOf<Item>(
  all: Item[],
  cursorOf: (item: Item) => string,
  { limit = DEFAULT_PAGE_SIZE, after }: PageOptions,
): Page<Item> {
  const from = after === undefined ? 0 : all.findIndex((item) => cursorOf(item) === after) + 1;
  if (after !== undefined && from === 0) {
    throw new Refusal(`The list has no "${after}". Start from its first page.`, [], 'not_found');
  }
  const items = all.slice(from, from + limit);
  const last = items.at(-1);
  return { items, next: last && from + limit < all.length ? cursorOf(last) : null };
}

/** Makes a page of rows that were read with a limit of one more than the page holds. */
export function pageFrom<Item>(
  rows: Item[],
  limit: number,
  cursorOf: (item: Item) => string,
): Page<Item> {
  return pageOf(rows, cursorOf, { limit });
}
