import { findBlock } from '../collection/blocked-methods.js';
import { billsOfCustomers } from '../collection/chosen-bills.js';
import { recordOutcome } from '../collection/record-outcome.js';
import type { Context } from '../context.js';
import { type Money, formatMoney } from '../domain/money.js';
import { isNews } from '../domain/outcome.js';
import { type RunName, runLabel } from '../domain/run.js';
import type { StoredBill } from '../ledger/bills.js';
import { checkBeforeTry } from '../reconciliation/check-before-try.js';
import { readIntentWithSecret } from '../stripe/intents.js';

/** What Stripe.js needs to finish a bill's own PaymentIntent, with the customer present. */
export interface Authentication extends RunName, Money {
  key: string;
  references: string[];
  /** To show, as `49.99 USD`. */
  amount: string;
  paymentIntent: string;
  paymentMethod: string;
  /** A credential, for this customer's browser alone. Never store or log it. */
  clientSecret: string;
}

/**
 * A client secret pays without the vault, so each is given only if billonce would itself be allowed
 * to charge the bill at this moment.
 */
export async function authenticationsOf(
  context: Context,
  customer: string,
): Promise<Authentication[]> {
  const { database } = context;
  const found: Authentication[] = [];
  for (const { key, status } of await billsOfCustomers(database, [customer])) {
    const authentication = status === 'needs_customer' && (await authenticationOf(context, key));
    if (authentication) found.push(authentication);
  }
  if (found.length === 0) return found;

  // The ledger is read last, so that a stop made while Stripe was being asked still counts.
  const bills = await billsOfCustomers(database, [customer]);
  const latest = await Promise.all(found.map(({ key }) => context.bills.read(key)));
  return found.filter(
    ({ key, paymentIntent }, index) =>
      awaitsAuthentication(latest[index]) &&
      latest[index].paymentIntent === paymentIntent &&
      bills.some((bill) => bill.key === key && bill.becoming === null),
  );
}

type Awaiting = StoredBill & { paymentIntent: string; declined: object };

function awaitsAuthentication(bill: StoredBill | undefined): bill is Awaiting {
  if (bill?.status !== 'needs_customer' || !bill.declined?.toAuthenticate) return false;
  return bill.paymentIntent !== null && bill.mayCharge;
}

async function authenticationOf(
  context: Context,
  key: string,
): Promise<Authentication | undefined> {
  const { bills, database, gateway, vault } = context;
  const bill = await bills.read(key);
  if (!awaitsAuthentication(bill)) return undefined;
  const { series, period, terms, paymentIntent } = bill;
  const { paymentMethod } = bill.declined;

  const { outcome, clientSecret } = await readIntentWithSecret(gateway, paymentIntent);
  if (isNews(bill, outcome)) await recordOutcome(context, bill, outcome);
  if (clientSecret === null) return undefined;
  if (await findBlock(database, bill.customer, { id: paymentMethod })) return undefined;

  const check = await checkBeforeTry(context, bill);
  if (check.kind === 'held') await recordOutcome(context, bill, check);
  // A revoke shuts the vault even if it cannot reach the ledger.
  if (check.kind !== 'clear' || !(await vault.getGrant(runLabel(bill)))?.open) return undefined;

  const { amountMinor, currency, details } = terms;
  return {
    key,
    series,
    period,
    references: details.references ?? [],
    amountMinor,
    currency,
    amount: formatMoney(terms),
    paymentIntent,
    paymentMethod,
    clientSecret,
  };
}
