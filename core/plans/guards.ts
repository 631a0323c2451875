import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import { formatMoney, minimumChargeMinor } from '../domain/money.js';
import { nextPeriod, periodAt, periodLength } from '../domain/period.js';
import { Refusal } from '../platform/errors.js';
import type { CurrencyTotal } from './draft-rows.js';
import type { HoldGuard, HoldRules } from './holds.js';

const LARGE_TOTAL_FACTOR = 4;
const LARGE_AMOUNT_FACTOR = 5;
/** With fewer bills than this, a few new customers multiply a total, so averages are compared. */
const TINY_PERIOD_BILLS = 10;
/** A rise of under this many times Stripe's minimum charge (so 50 USD) is never large. */
const SMALL_RISE_MINIMUMS = 100;

/** Each guard's own override. */
export const OVERRIDES = {
  allowFuturePeriod: { flag: '--allow-future-period', lets: 'a period later than the next one' },
  allowLargeTotal: {
    flag: '--allow-large-total',
    lets: `a total ${LARGE_TOTAL_FACTOR} times the last period's, or more`,
  },
  allowEmpty: { flag: '--allow-empty', lets: 'a source with no rows to bill' },
  allowReusedReferences: {
    flag: '--allow-reused-references',
    lets: 'an invoice reference that is also on another bill',
  },
  allowLookAlikes: {
    flag: '--allow-look-alikes',
    lets: `an amount that the customer also paid in the last ${DUPLICATE_WINDOW_DAYS} days`,
  },
  allowChangedMatches: {
    flag: '--allow-changed-matches',
    lets: 'an e-mail, name or key that now matches another customer',
  },
  allowLargeAmounts: {
    flag: '--allow-large-amounts',
    lets: `an amount ${LARGE_AMOUNT_FACTOR} times the customer's last, or more`,
  },
} as const;

export type Override = keyof typeof OVERRIDES;
export const OVERRIDE_NAMES = Object.keys(OVERRIDES) as Override[];

/** Plain JSON, because schedules store it. `{}` leaves every guard on. */
export interface GuardOptions extends Partial<Record<Override, boolean>> {
  /** The source's total in each currency, in major units: `1250.00 USD`. */
  expectTotal?: string[];
  /** How many customers the source names. */
  expectCount?: number;
}

/** The likeliest double charges come first. */
const HOLD_GUARDS: [HoldGuard, Override][] = [
  ['reused_reference', 'allowReusedReferences'],
  ['look_alike', 'allowLookAlikes'],
  ['changed_match', 'allowChangedMatches'],
  ['large_amount', 'allowLargeAmounts'],
];

export function holdRules(options: GuardOptions, currencies: string[]): HoldRules {
  return {
    guards: HOLD_GUARDS.filter(([, override]) => !options[override]).map(([guard, override]) => ({
      guard,
      flag: OVERRIDES[override].flag,
    })),
    largeAmountFactor: LARGE_AMOUNT_FACTOR,
    smallRisesMinor: Object.fromEntries(currencies.map((code) => [code, smallRiseMinor(code)])),
  };
}

export function refuseFuturePeriod(period: string, options: GuardOptions): void {
  const length = periodLength(period);
  const current = periodAt(Date.now(), length);
  if (options.allowFuturePeriod || period <= nextPeriod(current)) return;
  throw new Refusal(
    `The period ${period} is more than a ${length} ahead: it is now ${current}. ` +
      `Check --period, or give ${OVERRIDES.allowFuturePeriod.flag}.`,
  );
}

/** `approved` is what this period already bills: a total that was let through once is not new. */
export function largeTotalProblems(
  totals: CurrencyTotal[],
  last: { period: string; totals: CurrencyTotal[] },
  approved: CurrencyTotal[],
): string[] {
  return totals.flatMap((total) => {
    const sameCurrency = ({ currency }: CurrencyTotal): boolean => currency === total.currency;
    const base = last.totals.find(sameCurrency);
    if (!base || !isFarAbove(total, base)) return [];
    if (!approved.filter(sameCurrency).every((standing) => isFarAbove(total, standing))) return [];
    const times = Math.floor(total.amountMinor / base.amountMinor);
    return [
      `the total of ${formatMoney(total)} is ${times} times that of ${last.period} ` +
        `(${formatMoney(base)}); check the unit of the amounts, or give ${OVERRIDES.allowLargeTotal.flag}`,
    ];
  });
}

function isFarAbove(total: CurrencyTotal, base: CurrencyTotal): boolean {
  const growth = base.bills < TINY_PERIOD_BILLS ? Math.max(1, total.bills / base.bills) : 1;
  return (
    total.amountMinor >= base.amountMinor * LARGE_TOTAL_FACTOR * growth &&
    total.amountMinor - base.amountMinor >= smallRiseMinor(total.currency)
  );
}

function smallRiseMinor(currency: string): number {
  return minimumChargeMinor(currency) * SMALL_RISE_MINIMUMS;
}
