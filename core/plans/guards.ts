import { DUPLICATE_WINDOW_DAYS } from '../domain/listed-payment.js';
import { formatMoney } from '../domain/money.js';
import { nextPeriod, periodAt, periodLength } from '../domain/period.js';
import { Refusal } from '../platform/errors.js';
import { smallRiseMinor } from './difference/suspicions.js';
import type { CurrencyTotal } from './draft-rows.js';

/** With fewer bills than this, a few new customers multiply a total, so averages are compared. */
const TINY_PERIOD_BILLS = 10;

/** Each guard's own override. */
export const OVERRIDES = {
  allowFuturePeriod: { flag: '--allow-future-period', lets: 'a period later than the next one' },
  allowLargeTotal: {
    flag: '--allow-large-total',
    lets: "a total far above the last period's",
  },
  allowEmpty: { flag: '--allow-empty', lets: 'a source with no rows to bill' },
  allowReusedReferences: {
    flag: '--allow-reused-references',
    lets: 'a reference from another period or series as a new invoice',
  },
  allowLookAlikes: {
    flag: '--allow-look-alikes',
    lets: `suspected duplicates, such as an amount that was paid in the last ${DUPLICATE_WINDOW_DAYS} days`,
  },
  allowChangedMatches: {
    flag: '--allow-changed-matches',
    lets: 'an e-mail, name or key that now matches another customer',
  },
  allowLargeAmounts: {
    flag: '--allow-large-amounts',
    lets: "an amount far above the customer's last",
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
  factor: number,
): string[] {
  return totals.flatMap((total) => {
    const sameCurrency = ({ currency }: CurrencyTotal): boolean => currency === total.currency;
    const base = last.totals.find(sameCurrency);
    if (!base || !isFarAbove(total, base, factor)) return [];
    if (!approved.filter(sameCurrency).every((standing) => isFarAbove(total, standing, factor)))
      return [];
    const times = Math.floor(total.amountMinor / base.amountMinor);
    return [
      `the total of ${formatMoney(total)} is ${times} times that of ${last.period} ` +
        `(${formatMoney(base)}); check the unit of the amounts, or give ${OVERRIDES.allowLargeTotal.flag}`,
    ];
  });
}

function isFarAbove(total: CurrencyTotal, base: CurrencyTotal, factor: number): boolean {
  const growth = base.bills < TINY_PERIOD_BILLS ? Math.max(1, total.bills / base.bills) : 1;
  return (
    total.amountMinor >= base.amountMinor * factor * growth &&
    total.amountMinor - base.amountMinor >= smallRiseMinor(total.currency)
  );
}
