import { type Money, formatMoney } from '../domain/money.js';

/** The most that a schedule may approve for one period: minor units, by currency. */
export type ScheduleCeiling = Record<string, number>;

/** Why a period's totals need an operator, if they do. */
export function ceilingProblem(totals: Money[], ceiling: ScheduleCeiling): string | undefined {
  const excesses = totals.flatMap((total) => {
    const amountMinor = ceiling[total.currency];
    if (amountMinor === undefined)
      return [`${formatMoney(total)} is in a currency with no ceiling`];
    if (total.amountMinor <= amountMinor) return [];
    return [
      `${formatMoney(total)} is over the ceiling of ${formatMoney({ ...total, amountMinor })}`,
    ];
  });
  return excesses.length > 0 ? excesses.join('; ') : undefined;
}
