/** What Stripe charges the account, and how it converts. Fees are in the settlement currency. */
export interface Pricing {
  cardBasisPoints: number;
  cardFixedMinor: number;
  debitBasisPoints: number;
  failedDebitFeeMinor: number;
  disputeFeeMinor: number;
  /** Only in some countries does the fee come back with a dispute that is won. */
  returnsDisputeFee: boolean;
  /** Added to each fee, as VAT or GST is. */
  taxBasisPoints: number;
  /** By the currency charged, with rates between minor units. Any other settles as itself. */
  conversions: Record<string, { to: string; rate: number }>;
}

export const DEFAULT_PRICING: Pricing = {
  cardBasisPoints: 290,
  cardFixedMinor: 30,
  debitBasisPoints: 80,
  failedDebitFeeMinor: 400,
  disputeFeeMinor: 1500,
  returnsDisputeFee: false,
  taxBasisPoints: 0,
  conversions: {},
};

export interface Converted {
  amountMinor: number;
  currency: string;
  exchangeRate: number | null;
}

export interface Fee {
  /** Before tax. */
  feeMinor: number;
  taxMinor: number;
}

/** At today's rate, so a refund can cost more or less than its payment brought. */
export function convert(pricing: Pricing, amountMinor: number, currency: string): Converted {
  const conversion = pricing.conversions[currency];
  if (!conversion) return { amountMinor, currency, exchangeRate: null };
  const { to, rate } = conversion;
  const convertedMinor = Math.sign(amountMinor) * Math.round(Math.abs(amountMinor) * rate);
  return { amountMinor: convertedMinor, currency: to, exchangeRate: rate };
}

export function taxed(pricing: Pricing, feeMinor: number): Fee {
  return { feeMinor, taxMinor: share(feeMinor, pricing.taxBasisPoints) };
}

export function paymentFee(pricing: Pricing, amountMinor: number, isCard: boolean): Fee {
  return taxed(
    pricing,
    isCard
      ? share(amountMinor, pricing.cardBasisPoints) + pricing.cardFixedMinor
      : share(amountMinor, pricing.debitBasisPoints),
  );
}

function share(amountMinor: number, basisPoints: number): number {
  return Math.round((amountMinor * basisPoints) / 10_000);
}
