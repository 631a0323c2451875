import pLimit from 'p-limit';
import pRetry from 'p-retry';
import Stripe from 'stripe';
import { type VaultClient, VaultError } from '../../vault/client.js';
import { SECOND_MS } from '../platform/duration.js';
import { type Answer, type Failure, NoAnswer, classifyAnswer, valueOf } from './answer.js';
import type { IdempotencyKey } from './idempotency-key.js';
import { type ListPage, type Unread, readLongLists } from './long-list.js';
import type { Listed, Slice } from './split-list.js';
import { VaultTransport } from './transport.js';

/** Whose vault key a request goes under: a grant's, or the one that moves no money. */
export type Authority = { grantId: string } | 'reader';

type Call<Value> = (
  stripe: Stripe['v1'],
  options: Stripe.RequestOptions,
) => Promise<Stripe.Response<Value>>;

interface Paging {
  limit: number;
  starting_after?: string;
}

type ListCall<Item, List = unknown> = (
  stripe: Stripe['v1'],
  paging: Paging & Slice,
  list: List,
) => Promise<Stripe.Response<Stripe.ApiList<Item>>>;

/** A request may wait this long for a rate slot in the vault, on top of the Stripe timeout. */
const VAULT_QUEUE_MS = 35 * SECOND_MS;
const PAGE_SIZE = 100;
/** Quicker pages gain less from being split than the extra calls cost. */
const SLOW_PAGE_MS = 250;
/** Of all lists together, so that none waits in the vault for longer than it allows. */
const MAX_PAGES_AT_ONCE = 50;
/** A few pages wait in the vault, so that its rate is used while a reply is being stored. */
const SPARE_WIDTH = 1.3;

/** Stripe, as seen through the vault. Vault keys live here, in memory, and nowhere else. */
export class Gateway {
  readonly #vault: VaultClient;
  readonly #transport: VaultTransport;
  readonly #clients = new Map<string, Promise<{ keyId: string; stripe: Stripe }>>();
  readonly #longPages = pLimit(MAX_PAGES_AT_ONCE);

  constructor(vault: VaultClient, vaultUrl: string, stripeTimeoutMs: number) {
    this.#vault = vault;
    this.#transport = new VaultTransport(vaultUrl, stripeTimeoutMs + VAULT_QUEUE_MS);
  }

  read<Value extends { object: string }>(call: Call<Value>): Promise<Answer<Value>> {
    return this.#send('reader', call);
  }

  write<Value extends { object: string }>(
    authority: Authority,
    key: IdempotencyKey,
    call: Call<Value>,
  ): Promise<Answer<Value>> {
    return this.#send(authority, call, key);
  }

  /** A whole list, newest first. A page is asked for again after a fault, so a long list completes. */
  async *pages<Item extends { id: string }>(
    list: (stripe: Stripe['v1'], paging: Paging) => Promise<Stripe.Response<Stripe.ApiList<Item>>>,
  ): AsyncGenerator<Item[]> {
    const paging: Paging = { limit: PAGE_SIZE };
    for (;;) {
      const page = await retryRead(async () => valueOf(await this.read((v1) => list(v1, paging))));
      yield page.data;
      if (!page.has_more) return;
      paging.starting_after = page.data.at(-1)?.id;
    }
  }

  /** A whole list, in no order. Where pages are slow, as many are read at once as the rate allows. */
  async *longList<Item extends Listed>(
    call: ListCall<Item>,
    created: Slice['created'] = {},
  ): AsyncGenerator<Item[]> {
    for await (const { items } of this.longLists(call, [{ slices: [{ created }] }])) yield items;
  }

  /** The same for several lists at once, or for what an interrupted reading left of them. */
  longLists<List extends Unread, Item extends Listed>(
    call: ListCall<Item, List>,
    lists: List[],
  ): AsyncGenerator<ListPage<List, Item>> {
    // Of full pages only, since short ones are quicker. A slow one may have queued for a rate slot.
    let quickestMs: number | undefined;
    let rate: Promise<number> | undefined;
    const read = (list: List, slice: Slice, signal: AbortSignal): Promise<Stripe.ApiList<Item>> => {
      const readPage = async (): Promise<Stripe.ApiList<Item>> => {
        signal.throwIfAborted();
        const sentAtMs = performance.now();
        const page = valueOf(
          await this.read((v1) => call(v1, { limit: PAGE_SIZE, ...slice }, list)),
        );
        const tookMs = performance.now() - sentAtMs;
        if (page.has_more) quickestMs = Math.min(quickestMs ?? tookMs, tookMs);
        return page;
      };
      // A list that has needed no more than one page at a time never waits behind the long ones.
      return retryRead(() => (rate ? this.#longPages(readPage) : readPage()));
    };
    const width = async (): Promise<number> => {
      const pageMs = quickestMs ?? SECOND_MS;
      if (pageMs < SLOW_PAGE_MS) return 1;
      rate ??= this.#vault.info().then(
        (info) => info.rate,
        () => 0,
      );
      const pages = Math.ceil((SPARE_WIDTH * (await rate) * pageMs) / SECOND_MS);
      return Math.max(1, Math.min(pages, MAX_PAGES_AT_ONCE));
    };
    return readLongLists({ pageSize: PAGE_SIZE, read, width }, lists);
  }

  /** Mints the key afresh, and gives its id: the secret stays here. */
  async mint(authority: Authority): Promise<string> {
    this.#clients.delete(nameOf(authority));
    return (await this.#clientFor(authority)).keyId;
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #send<Value extends { object: string }>(
    authority: Authority,
    call: Call<Value>,
    idempotencyKey?: IdempotencyKey,
  ): Promise<Answer<Value>> {
    let neverSent = true;
    const send = async (): Promise<Answer<Value>> => {
      const { stripe } = await this.#clientFor(authority);
      const sent = withoutStackTraces(() => call(stripe.v1, { idempotencyKey }));
      const [result] = await Promise.allSettled([sent]);
      if (idempotencyKey && this.#transport.takeSendCount(idempotencyKey) > 1) neverSent = false;
      return classifyAnswer(result, neverSent);
    };
    const first = await send().catch(failureToMint);
    if (first.kind !== 'blocked' || !first.code?.startsWith('key_')) return first;
    // The key in memory may be from before a new approval reopened the grant.
    this.#clients.delete(nameOf(authority));
    return send().catch((error: unknown) => {
      const failure = failureToMint(error);
      return failure.kind === 'blocked' ? first : failure;
    });
  }

  #clientFor(authority: Authority): Promise<{ keyId: string; stripe: Stripe }> {
    const name = nameOf(authority);
    const known = this.#clients.get(name);
    if (known) return known;
    const minting =
      authority === 'reader'
        ? this.#vault.mintReaderKey()
        : this.#vault.mintGrantKey(authority.grantId);
    const client = minting.then(({ key_id, vault_key }) => ({
      keyId: key_id,
      // One resend recovers most lost replies. Temporal's retries cover longer outages.
      stripe: new Stripe(vault_key, {
        httpClient: this.#transport,
        maxNetworkRetries: 1,
        telemetry: false,
      }),
    }));
    this.#clients.set(name, client);
    client.catch(() => this.#clients.delete(name));
    return client;
  }
}

/** For reads outside a workflow's retries, where one fault would waste a long job. */
export function retryRead<Value>(read: () => Promise<Value>): Promise<Value> {
  return pRetry(read, {
    retries: 4,
    minTimeout: 250,
    shouldRetry: ({ error }) => error instanceof NoAnswer,
  });
}

/** The SDK formats a stack trace for each call, in case it fails. Only an error's message is used. */
function withoutStackTraces<Result>(work: () => Result): Result {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return work();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function nameOf(authority: Authority): string {
  return authority === 'reader' ? authority : authority.grantId;
}

/** Whether the vault refused for a reason that a retry will not change. */
export function isFirmRefusal({ code }: VaultError): boolean {
  return code === 'grant_closed' || code === 'token_invalid' || code === 'stripe_key_rejected';
}

function failureToMint(error: unknown): Failure {
  if (!(error instanceof VaultError)) throw error;
  const reason = error.message;
  return isFirmRefusal(error)
    ? { kind: 'blocked', reason, neverSent: true }
    : { kind: 'unknown', reason };
}
