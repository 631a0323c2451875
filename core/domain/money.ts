import {
  currencyProblem,
  currencyRules,
  maximumChargeMinor,
  minimumChargeMinor,
} from './currencies.js';
import { type Decimal, isAmbiguous, parseDecimal, scaleDecimal } from './decimal.js';

export { currencyProblem, minimumChargeMinor };

/** An exact sum, as Stripe's API takes it: an integer in minor units and a lower-case currency. */
export interface Money {
  amountMinor: number;
  currency: string;
}

/** Tell them apart with `'problem' in parsed`. The problem is a sentence for the user. */
export type ParsedMoney = Money | { problem: string };

/** Exact and plain, for files and other programs: `1250.00`. */
export function majorUnits({ amountMinor, currency }: Money): string {
  const { exponent } = currencyRules(currency);
  const digits = String(Math.abs(amountMinor)).padStart(exponent + 1, '0');
  const sign = amountMinor < 0 ? '-' : '';
  if (exponent === 0) return sign + digits;
  return `${sign}${digits.slice(0, -exponent)}.${digits.slice(-exponent)}`;
}

/** For people: `1,250.00 USD`. */
export function formatMoney(money: Money): string {
  const grouped = majorUnits(money).replace(/\d+/, (whole) => whole.replace(/\B(?=(...)+$)/g, ','));
  return `${grouped} ${money.currency.toUpperCase()}`;
}

/** Never rounds. `written` is the number as the user wrote it, for the message. */
export function toMoney(
  decimal: Decimal,
  unit: 'major' | 'minor',
  currency: string,
  written: string,
): ParsedMoney {
  const amountMinor = scaleDecimal(
    decimal,
    unit === 'major' ? currencyRules(currency).exponent : 0,
  );
  if (amountMinor === undefined) {
    const smallest = formatMoney({ amountMinor: 1, currency });
    return { problem: `${written} holds a fraction of ${smallest}, and amounts are never rounded` };
  }
  if (!Number.isSafeInteger(amountMinor)) return { problem: `${written} is too large` };
  return { amountMinor, currency };
}

/** An amount in major units as typed on a command line. It may be zero, or more than one charge. */
export function parseMoney(text: string, currencyCode: string): ParsedMoney {
  const currency = currencyCode.trim().toLowerCase();
  const problem = currencyProblem(currency);
  if (problem) return { problem };
  const number = text.trim();
  const written = JSON.stringify(number);
  const hasUsualDecimals = currencyRules(currency).exponent === 3 && number.includes('.');
  if (isAmbiguous(number) && !hasUsualDecimals) {
    return { problem: `${written} may mark thousands or decimals; write it like 1250 or 1.25` };
  }
  const decimal = parseDecimal(number, 'decimal-point') ?? parseDecimal(number, 'decimal-comma');
  if (!decimal) return { problem: `${written} is not an amount such as 1250.00` };
  return toMoney(decimal, 'major', currency, written);
}

/** Why this cannot be even a part of a charge, if so. Parts may be below the minimum. */
export function amountProblem(money: Money): string | undefined {
  const { amountMinor, currency } = money;
  const maximumMinor = maximumChargeMinor(currency);
  if (amountMinor > maximumMinor) {
    const maximum = formatMoney({ amountMinor: maximumMinor, currency });
    return `${formatMoney(money)} is above Stripe's maximum of ${maximum}`;
  }
  const { stepMinor } = currencyRules(currency);
  if (amountMinor % stepMinor !== 0) {
    const step = formatMoney({ amountMinor: stepMinor, currency });
    return `${formatMoney(money)} is not a multiple of ${step}, as Stripe requires`;
  }
  return currencyProblem(currency);
}

/** Why Stripe would turn down a charge of exactly this, if so. */
export function chargeProblem(money: Money): string | undefined {
  const minimum = { amountMinor: minimumChargeMinor(money.currency), currency: money.currency };
  if (money.amountMinor >= minimum.amountMinor) return amountProblem(money);
  return `${formatMoney(money)} is below Stripe's minimum of ${formatMoney(minimum)}`;
}
