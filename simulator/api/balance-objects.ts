import type Stripe from 'stripe';
import { type Funds, netMinor } from '../model/balance.js';
import type * as records from '../model/records.js';

export function balance(funds: Funds, livemode: boolean): Partial<Stripe.Balance> {
  const amounts = (status: 'available' | 'pending'): Stripe.Balance.Available[] =>
    Object.entries(funds).map(([currency, held]) => ({ amount: held[status], currency }));
  return {
    object: 'balance',
    available: amounts('available'),
    livemode,
    pending: amounts('pending'),
  };
}

export function transaction(row: records.Transaction, status: string): Stripe.BalanceTransaction {
  const { kind, currency } = row;
  const fees = [
    { type: 'stripe_fee', amount: row.feeMinor, description: 'Stripe processing fees' },
    { type: 'tax', amount: row.taxMinor, description: 'VAT' },
  ];
  return {
    id: row.id,
    object: 'balance_transaction',
    amount: row.amountMinor,
    available_on: row.availableOn,
    balance_type: kind.balanceType,
    created: row.created,
    currency,
    description: kind.description,
    exchange_rate: row.exchangeRate,
    fee: row.feeMinor + row.taxMinor,
    fee_details: fees
      .filter(({ amount }) => amount !== 0)
      .map((fee) => ({ ...fee, application: null, currency })),
    net: netMinor(row),
    reporting_category: kind.category,
    source: row.source,
    status,
    type: kind.type,
  };
}

export function payout(row: records.Payout, livemode: boolean): Partial<Stripe.Payout> {
  const hasFailed = row.status === 'failed';
  return {
    id: row.id,
    object: 'payout',
    amount: row.amountMinor,
    arrival_date: row.arrivalDate,
    automatic: row.automatic,
    balance_transaction: row.transaction,
    created: row.created,
    currency: row.currency,
    description: row.automatic ? 'STRIPE PAYOUT' : null,
    failure_balance_transaction: row.failureTransaction,
    failure_code: hasFailed ? 'account_closed' : null,
    failure_message: hasFailed ? 'The bank account has been closed.' : null,
    livemode,
    metadata: {},
    method: 'standard',
    original_payout: null,
    reconciliation_status: row.reconciliation,
    reversed_by: null,
    statement_descriptor: null,
    status: row.status,
    type: 'bank_account',
  };
}
