import type { CallOptions } from '../call.js';
import { withConnections } from '../connections.js';
import { withContacts } from '../ledger/customers.js';

/** By id, for the customers whom a stored plan or request mentions. */
export function customerNames(ids: string[], options: CallOptions): Promise<Map<string, string>> {
  return withConnections(['database'], options, async ({ database }) => {
    const contacts = await withContacts(
      database,
      ids.map((customer) => ({ customer })),
    );
    return new Map(contacts.flatMap(({ customer, name }) => (name ? [[customer, name]] : [])));
  });
}
