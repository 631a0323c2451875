import {
  type ChosenBill,
  type DetailedBill,
  billsOfCustomers,
  namedBills,
  withoutTerms,
} from '../collection/chosen-bills.js';
import type { By } from '../collection/intervention-queries.js';
import { chooseBills, invoiceNamesOf } from '../collection/names.js';
import type { Context } from '../context.js';
import type { RunName } from '../domain/run.js';
import { isFinal } from '../domain/statuses.js';
import { MINUTE_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { retrieveCustomer } from '../stripe/customers.js';
import { type Link, createLink } from './link.js';

export interface BillsLink extends Link {
  customer: string;
  /** False if Stripe has no e-mail address to verify, so that the link lasts only five minutes. */
  recoverable: boolean;
  /** Every bill, of any run, that the new method will be tried for. */
  bills: ChosenBill[];
}

/** How long Stripe keeps a session that nobody has opened. */
const UNOPENED_MS = 5 * MINUTE_MS;

/** `name` is a customer or an invoice. Refuses if a new default method would pay none of its bills. */
export async function linkForBills(
  context: Context,
  run: RunName,
  name: string,
  by: By,
): Promise<BillsLink> {
  const { database, gateway } = context;
  const choice = await chooseBills(database, run, [name], { rejectedRows: false });
  const named = await namedBills(database, choice);
  const customer = named.find(usesNewDefault)?.customer;
  if (customer === undefined) {
    throw new Refusal(
      'A new payment method would not be tried, so no link was made:',
      named.map((bill) => `${invoiceNamesOf(bill)} ${obstacleTo(bill) ?? ''}`),
    );
  }
  const bills = (await billsOfCustomers(database, [customer])).filter(usesNewDefault);
  const found = await retrieveCustomer(gateway, customer);
  const recoverable = typeof found === 'object' && Boolean(found.email);
  const { url, expiresAt } = await createLink(context, customer);
  await database.query(
    `INSERT INTO billonce.bill_events (bill_key, action, actor, reason)
     SELECT unnest($1::text[]), 'given a link', $2, $3`,
    [bills.map(({ key }) => key), by.actor, by.reason],
  );
  return {
    customer,
    url,
    expiresAt: recoverable ? expiresAt : new Date(Date.now() + UNOPENED_MS),
    recoverable,
    bills: bills.map(withoutTerms),
  };
}

function usesNewDefault(bill: DetailedBill): boolean {
  return obstacleTo(bill) === undefined;
}

function obstacleTo({ status, becoming, details, correction }: DetailedBill): string | undefined {
  if (isFinal(status) || status === 'processing') return `is ${status}`;
  const next = becoming ?? status;
  if (next === 'held') return 'is held: release it first';
  if (isFinal(next)) return `is about to be ${next}`;
  const { paymentMethod } = correction?.details ?? details;
  return paymentMethod && `names ${paymentMethod}: run the file again with another method, or none`;
}
