import { currencyRules } from '../domain/currencies.js';
import type { BooksAmounts } from './types.js';

export interface StoredAmounts {
  currency: string;
  amountMinor: number;
  feeMinor: number;
  taxMinor: number;
  billedMinor: number;
  billedCurrency: string;
  /** Stripe's, between minor units. Without it, the rate is worked out from the amounts. */
  exchangeRate?: number | null;
}

const RATE_DIGITS = 6;

export function amountsOf(stored: StoredAmounts): BooksAmounts {
  const { currency, amountMinor, feeMinor, taxMinor, billedMinor, billedCurrency } = stored;
  const amounts = { currency, amountMinor, feeMinor, taxMinor, netMinor: amountMinor - feeMinor };
  if (billedCurrency === currency) return { ...amounts, billed: null, rate: null };
  const scale = 10 ** (currencyRules(billedCurrency).exponent - currencyRules(currency).exponent);
  const rate = (stored.exchangeRate ?? amountMinor / billedMinor) * scale;
  return {
    ...amounts,
    billed: { amountMinor: billedMinor, currency: billedCurrency },
    rate: Number.isFinite(rate) ? Number(rate.toPrecision(RATE_DIGITS)) : null,
  };
}
