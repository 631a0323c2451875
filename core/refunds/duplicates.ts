import { formatMoney } from '../domain/money.js';
import { type Refund, type SeenRefund, WHOLE } from '../domain/refund.js';

type Asked = Pick<Refund, 'part' | 'amountMinor' | 'currency' | 'inAdditionTo'>;

/**
 * Why a refund may already have been made outside billonce, if it may: one such refund equals it,
 * or together they do. A whole refund takes only what is left, so it can repeat nothing.
 */
export function suspectedDuplicate(asked: Asked, listed: SeenRefund[]): string | undefined {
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
  return (
    `${formatMoney(asked)} of this payment has already been refunded outside billonce. ` +
    `If this is a different refund, add --in-addition-to ${equal.map(({ id }) => id).join(',')}`
  );
}
