import currencyCodes from 'currency-codes';

/** How Stripe counts a currency. This is not always how ISO 4217 does. */
export interface CurrencyRules {
  /** Minor units are major units times ten to this power. */
  exponent: number;
  /** Every charge is a multiple of this many minor units. */
  stepMinor: number;
}

const TWO_DECIMALS: CurrencyRules = { exponent: 2, stepMinor: 1 };

function each<Value>(currencies: string, value: Value): [string, Value][] {
  return currencies.split(' ').map((currency) => [currency, value]);
}

// An ISO code without two decimals is left out unless Stripe says how it counts it.
const RULES = new Map<string, CurrencyRules>([
  ...currencyCodes.data
    .filter(({ digits }) => digits === 2)
    .flatMap(({ code }) => each(code.toLowerCase(), TWO_DECIMALS)),
  ...each('xcg', TWO_DECIMALS),
  ...each('bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf', {
    exponent: 0,
    stepMinor: 1,
  }),
  ...each('bhd jod kwd omr tnd', { exponent: 3, stepMinor: 10 }),
  ...each('isk', { exponent: 2, stepMinor: 100 }),
]);

const MINIMUMS_MINOR = new Map([
  ...each('usd eur cad aud nzd chf sgd brl inr jpy krw ars cop idr ils php rub zar', 50),
  ...each('gbp', 30),
  ...each('pln ron aed myr', 200),
  ...each('dkk', 250),
  ...each('sek nok', 300),
  ...each('hkd', 400),
  ...each('mxn thb', 1_000),
  ...each('czk', 1_500),
  ...each('huf', 17_500),
]);

/** What Stripe allows for a payment that is not by card. Cards often allow more. */
const MAXIMUM_MINOR = 99_999_999;
const HIGHER_MAXIMUMS_MINOR = new Map([
  ['idr', 999_999_999_999],
  ['cop', 9_999_999_999],
  ['inr', 999_999_999],
]);

/** Why nothing can be charged in this lower-case currency, if so. */
export function currencyProblem(currency: string): string | undefined {
  if (RULES.has(currency)) return undefined;
  return currency === 'ugx'
    ? "UGX is not supported: Stripe's own pages disagree 100-fold on its unit"
    : `${JSON.stringify(currency.slice(0, 40))} is not a currency code such as USD or EUR`;
}

/** Codes that we never charge in can still turn up in Stripe's data, where two is the default. */
export function currencyRules(currency: string): CurrencyRules {
  return RULES.get(currency) ?? TWO_DECIMALS;
}

/** Stripe judges its minimum in the account's own currency, so it may still turn down more. */
export function minimumChargeMinor(currency: string): number {
  return MINIMUMS_MINOR.get(currency) ?? currencyRules(currency).stepMinor;
}

export function maximumChargeMinor(currency: string): number {
  return HIGHER_MAXIMUMS_MINOR.get(currency) ?? MAXIMUM_MINOR;
}
