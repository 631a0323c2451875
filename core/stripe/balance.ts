import type Stripe from 'stripe';
import { valueOf } from './answer.js';
import { type Gateway, retryRead } from './gateway.js';
import { idOf } from './intent-outcome.js';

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

/** A span of time or a payout's contents, and where an earlier reading of it stopped. */
export interface TransactionList {
  since: Date | null;
  until: Date | null;
  payout: string | null;
  startingAfter: string | null;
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

/** Newest first. */
export async function* listBalanceTransactions(
  gateway: Gateway,
  { since, until, payout, startingAfter }: TransactionList,
): AsyncGenerator<BalanceTransaction[]> {
  const pages = gateway.pages((stripe, paging) =>
    stripe.balanceTransactions.list({
      created: { gte: secondsOf(since), lte: secondsOf(until) },
      payout: payout ?? undefined,
      starting_after: startingAfter ?? undefined,
      expand: ['data.source'],
      ...paging,
    }),
  );
  for await (const page of pages) yield page.map(asTransaction);
}

export async function* listPayouts(gateway: Gateway): AsyncGenerator<StripePayout[]> {
  for await (const page of gateway.pages((stripe, paging) => stripe.payouts.list(paging))) {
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
    // PostgreSQL's JSON takes neither a null character nor half of a surrogate pair.
    description: transaction.description?.replace(/[\0\p{Surrogate}]/gu, ' ') ?? null,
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

function secondsOf(time: Date | null): number | undefined {
  return time ? Math.floor(time.getTime() / 1000) : undefined;
}
