import { formatMoney } from '../domain/money.js';
import { type Refund, type SeenRefund, WHOLE } from '../domain/refund.js';

type Asked = Pick<Refund, 'part' | 'amountMinor' | 'currency' | 'inAdditionTo'>;

/**
 * The refunds made outside billonce that this one may repeat, if any: one that equals it, or
 * several that together do. A whole refund takes only what is left, so it can repeat nothing.
 */
export function suspectedDuplicate(
  asked: Asked,
  listed: SeenRefund[],
): { ids: string; reason: string } | undefined {
  if (asked.part === WHOLE) return undefined;
  const outside = listed.filter(
    ({ id, key, status }) =>
      key === null && status !== 'failed' && !asked.inAdditionTo.includes(id),
  );
  const sumMinor = outside.reduce((sum, { amountMinor }) => sum + amountMinor, 0);
  const equal =
    sumMinor === asked.amountMinor
      ? outside
      : outside.filter(({ amountMinor }) => amountMinor === asked.amountMinor);
  if (equal.length === 0) return undefined;
  const ids = equal.map(({ id }) => id).join(',');
  return {
    ids,
    reason: `${formatMoney(asked)} of this payment has already been refunded outside billonce (${ids})`,
  };
}
