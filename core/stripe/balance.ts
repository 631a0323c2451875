import type Stripe from 'stripe';
import { valueOf } from './answer.js';
import { type Gateway, retryRead } from './gateway.js';
import { idOf } from './intent-outcome.js';
import type { ListPage, Unread } from './long-list.js';
import { storable } from './storable.js';

/** The balance that payments go into and payouts leave. Stripe keeps others, such as reserves. */
export const PAYMENTS_BALANCE = 'payments';

/** Amounts are signed as in Stripe, and times are in seconds. */
export interface BalanceTransaction {
  id: string;
  created: number;
  availableOn: number;
  balanceType: string;
  category: string;
  currency: string;
  amountMinor: number;
  feeMinor: number;
  taxMinor: number;
  billedMinor: number;
  billedCurrency: string;
  exchangeRate: number | null;
  description: string | null;
  source: string | null;
  paymentIntent: string | null;
}

export interface StripePayout {
  id: string;
  created: number;
  arrivalDate: number;
  currency: string;
  amountMinor: number;
  automatic: boolean;
  status: string;
  reconciliation: string;
  failure: string | null;
  ownTransaction: string | null;
}

/** Spans of time, in the whole account or in one payout's contents. */
export interface TransactionList extends Unread {
  payout: string | null;
}

/** What is available and pending together, by currency. */
export async function readBalance(gateway: Gateway): Promise<Map<string, number>> {
  const { available, pending } = await retryRead(async () =>
    valueOf(await gateway.read((stripe) => stripe.balance.retrieve())),
  );
  const balance = new Map<string, number>();
  for (const { currency, amount } of [...available, ...pending]) {
    balance.set(currency, (balance.get(currency) ?? 0) + amount);
  }
  return balance;
}

/** The lists side by side, in no order. */
export async function* listBalanceTransactions<List extends TransactionList>(
  gateway: Gateway,
  lists: List[],
): AsyncGenerator<ListPage<List, BalanceTransaction>> {
  const pages = gateway.longLists(
    (stripe, paging, { payout }) =>
      stripe.balanceTransactions.list({
        payout: payout ?? undefined,
        expand: ['data.source'],
        ...paging,
      }),
    lists,
  );
  for await (const page of pages) yield { ...page, items: page.items.map(asTransaction) };
}

export async function* listPayouts(gateway: Gateway): AsyncGenerator<StripePayout[]> {
  for await (const page of gateway.longList((stripe, paging) => stripe.payouts.list(paging))) {
    yield page.map((payout) => ({
      id: payout.id,
      created: payout.created,
      arrivalDate: payout.arrival_date,
      currency: payout.currency,
      amountMinor: payout.amount,
      automatic: payout.automatic,
      status: payout.status,
      reconciliation: payout.reconciliation_status,
      failure: payout.failure_message ?? payout.failure_code,
      ownTransaction: idOf(payout.balance_transaction),
    }));
  }
}

function asTransaction(transaction: Stripe.BalanceTransaction): BalanceTransaction {
  const { amount, currency, source } = transaction;
  const payment = paymentOf(source);
  const converted = payment?.currency === currency ? undefined : payment;
  return {
    id: transaction.id,
    created: transaction.created,
    availableOn: transaction.available_on,
    balanceType: transaction.balance_type,
    category: transaction.reporting_category,
    currency,
    amountMinor: amount,
    feeMinor: transaction.fee,
    taxMinor: transaction.fee_details
      .filter(({ type }) => type === 'tax')
      .reduce((sum, tax) => sum + tax.amount, 0),
    billedMinor: converted ? Math.sign(amount) * converted.amount : amount,
    billedCurrency: converted?.currency ?? currency,
    exchangeRate: transaction.exchange_rate,
    description: transaction.description && storable(transaction.description),
    source: typeof source === 'string' ? source : (source?.id ?? null),
    paymentIntent: idOf(payment?.payment_intent ?? null),
  };
}

function paymentOf(
  source: Stripe.BalanceTransaction['source'],
): Stripe.Charge | Stripe.Refund | Stripe.Dispute | undefined {
  if (source === null || typeof source === 'string') return undefined;
  const isOfPayment =
    source.object === 'charge' || source.object === 'refund' || source.object === 'dispute';
  return isOfPayment ? source : undefined;
}
