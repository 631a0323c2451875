import { formatMoney } from '../domain/money.js';
import { plural } from '../platform/counts.js';
import type { Books } from './types.js';

/** What Stripe has yet to settle, in sentences. */
export function unsettledIn({ balances, awaited, payouts }: Books): string[] {
  const notes = Object.entries(balances).flatMap(([currency, { pending, inTransit }]) => {
    const note = (amountMinor: number, words: string): string[] =>
      amountMinor === 0 ? [] : [`${formatMoney({ amountMinor, currency })} ${words}.`];
    return [
      ...note(pending, 'of the closing balance is still pending in Stripe'),
      ...note(inTransit, 'is on its way to the bank'),
    ];
  });
  for (const sum of awaited) {
    const payments = `${plural(sum.count, 'payment')} of ${formatMoney(sum)} in all`;
    notes.push(`Stripe has yet to book ${payments}, which these figures leave out.`);
  }
  const unlisted = payouts.filter(({ proof }) => proof === 'unchecked').length;
  if (unlisted > 0)
    notes.push(`Stripe has yet to list the contents of ${plural(unlisted, 'payout')}.`);
  return notes;
}
