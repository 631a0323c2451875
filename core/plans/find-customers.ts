import pMap from 'p-map';
import { inBulk } from '../ledger/bulk.js';
import { wordsOf } from '../ledger/customers.js';
import type { Database } from '../platform/database.js';
import type { Match } from '../sources/types.js';
import { type Customer, listCustomers, retrieveCustomer } from '../stripe/customers.js';
import type { Gateway } from '../stripe/gateway.js';
import type { OnRead } from '../stripe/read-progress.js';
import { storable } from '../stripe/storable.js';
import { aliasOf } from './alias.js';
import { type DraftCustomer, addDraftCustomers, wantedCustomers } from './draft-customers.js';
import type { Draft } from './drafts.js';
import { writeBehind } from './store-rows.js';

const CUSTOMERS_PER_PAGE = 100;
const CUSTOMERS_PER_WRITE = 2_000;
const IDS_PER_ROUND = 20_000;
const MAX_CONCURRENCY = 50;
/** Ids that the whole list lacks cannot be charged. A few are worth a call each, to say why. */
const MAX_ABSENCES_EXPLAINED = 100;

export interface Search {
  database: Database;
  gateway: Gateway;
  rate: number;
  draft: Draft;
  match: Match;
  onRead: OnRead;
}

/** Puts in the draft every Stripe customer whom one of its rows may mean. */
export async function findCustomers(search: Search, wantedCount: number): Promise<void> {
  const pages = listCustomers(search.gateway, { withMethods: true });
  try {
    if (search.match.by === 'id') await findByIds(search, pages, wantedCount);
    // Only the whole list shows that an e-mail, name or key has no second match.
    else await storePages(search, pages, Infinity);
  } finally {
    await pages.return(undefined);
  }
}

/**
 * A page costs one call, as does one customer, and the account's size is unknown. So pages are
 * listed in rounds until those that found nobody have cost as much as retrieving the rest would.
 */
async function findByIds(
  search: Search,
  pages: AsyncIterator<Customer[]>,
  wantedCount: number,
): Promise<void> {
  const stillWanted = (): ReturnType<typeof wantedCustomers> =>
    inBulk(search.database, (bulk) => wantedCustomers(bulk, search.draft, IDS_PER_ROUND));
  let wanted: { count: number; aliases?: string[] } = { count: wantedCount };
  let wastedPages = 0;
  while (wastedPages + 1 < wanted.count) {
    const { count } = wanted;
    const doubled = Math.min(wastedPages, count - wastedPages);
    const round = Math.max(Math.ceil(count / CUSTOMERS_PER_PAGE), doubled);
    const isListEnded = await storePages(search, pages, round);
    wanted = await stillWanted();
    if (isListEnded && wanted.count > MAX_ABSENCES_EXPLAINED) return;
    if (isListEnded) break;
    wastedPages += Math.max(0, round - (count - wanted.count));
  }
  while (wanted.count > 0) {
    if (wanted.aliases) await retrieveAll(search, wanted.aliases);
    if (wanted.aliases?.length === wanted.count) return;
    wanted = await stillWanted();
  }
}

/** Stores `pageCount` more full pages' worth. True if the list ended first. */
async function storePages(
  { database, draft, match, onRead }: Search,
  pages: AsyncIterator<Customer[]>,
  pageCount: number,
): Promise<boolean> {
  let isListEnded = false;
  async function* batches(): AsyncGenerator<DraftCustomer[]> {
    const batch: DraftCustomer[] = [];
    for (let taken = 0; taken < pageCount * CUSTOMERS_PER_PAGE;) {
      const page = await pages.next();
      isListEnded = page.done === true;
      if (page.done) break;
      taken += page.value.length;
      onRead('customers', page.value.length);
      for (const customer of page.value) {
        const alias = aliasOf(customer, match);
        if (alias) batch.push(entry(alias, customer));
      }
      if (batch.length >= CUSTOMERS_PER_WRITE) yield batch.splice(0);
    }
    yield batch;
  }
  await writeBehind(batches(), (batch) => addDraftCustomers(database, draft, batch));
  return isListEnded;
}

export function readsAtOnce({ rate }: Search): number {
  return Math.min(Math.ceil(rate), MAX_CONCURRENCY);
}

async function retrieveAll(search: Search, ids: string[]): Promise<void> {
  const { database, gateway, draft, onRead } = search;
  const customers = await pMap(
    ids,
    async (id) => {
      const found = await retrieveCustomer(gateway, id);
      onRead('customers', 1);
      return typeof found === 'string'
        ? { alias: id, customer: id, absence: found }
        : entry(id, found);
    },
    { concurrency: readsAtOnce(search) },
  );
  await addDraftCustomers(database, draft, customers);
}

function asLine(text: string | null): string | null {
  return (
    storable(text ?? '')
      .replace(/\p{Cc}/gu, ' ')
      .trim() || null
  );
}

function entry(alias: string, customer: Customer): DraftCustomer {
  const { id, defaultMethod: method, credit } = customer;
  const [name, email] = [asLine(customer.name), asLine(customer.email)];
  return {
    alias,
    customer: id,
    name,
    email,
    words: wordsOf([name, email].join(' ')),
    paymentMethod: method?.id,
    fingerprint: method?.fingerprint,
    cardExpiry: method?.cardExpiry,
    credit,
  };
}
