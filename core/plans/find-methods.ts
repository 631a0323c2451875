import pMap from 'p-map';
import { MISSING_METHOD_REASONS } from '../domain/methods.js';
import { inBulk } from '../ledger/bulk.js';
import { formatCount, plural } from '../platform/counts.js';
import { lookUpSoleMethod } from '../stripe/default-method.js';
import { retryRead } from '../stripe/gateway.js';
import {
  type DraftMethod,
  customersWithoutDefault,
  dropBlockedMethods,
  setDraftMethods,
} from './draft-methods.js';
import { type Search, readsAtOnce } from './find-customers.js';

const CUSTOMERS_NAMED = 10;

/**
 * Settles which method each of the draft's customers would be charged on, and gives notes for the
 * plan. It costs one read for each customer who has no default.
 */
export async function findMethods(
  search: Search,
  onProgress?: (message: string) => void,
): Promise<string[]> {
  const { database, gateway, draft, onRead } = search;
  const customers = await inBulk(database, (bulk) => customersWithoutDefault(bulk, draft));
  if (customers.length > 0) {
    onProgress?.(`Reading the payment methods of ${plural(customers.length, 'customer')}`);
  }
  const methods = await pMap(
    customers,
    async (customer): Promise<DraftMethod> => {
      const found = await retryRead(() => lookUpSoleMethod(gateway, customer));
      onRead('payment methods', 1);
      return typeof found === 'string'
        ? { customer, noMethodReason: MISSING_METHOD_REASONS[found] }
        : {
            customer,
            paymentMethod: found.id,
            fingerprint: found.fingerprint,
            cardExpiry: found.cardExpiry,
          };
    },
    { concurrency: readsAtOnce(search) },
  );
  const blocked = await inBulk(database, async (bulk) => {
    if (methods.length > 0) await setDraftMethods(bulk, draft, methods);
    return dropBlockedMethods(bulk, draft);
  });
  return describeSoleMethods(
    methods.filter(({ customer, paymentMethod }) => paymentMethod && !blocked.has(customer)),
  );
}

function describeSoleMethods(methods: DraftMethod[]): string[] {
  if (methods.length === 0) return [];
  const names = methods.slice(0, CUSTOMERS_NAMED).map(({ customer }) => customer);
  const more = methods.length - names.length;
  if (more > 0) names.push(`and ${formatCount(more)} more`);
  return [
    `For ${plural(methods.length, 'customer')} with no default payment method, ` +
      `the only one saved is used: ${names.join(', ')}.`,
  ];
}
