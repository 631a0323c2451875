import type { AccountRole, Accounts } from '../../domain/journals.js';
import { majorUnits } from '../../domain/money.js';
import type { DailyLine } from '../lines.js';
import type { Books } from '../types.js';
import { entriesOf } from './entries.js';

/**
 * The opening balance is an assignment, which posts nothing when the journal follows that of the
 * days before. The closing one is an assertion, so hledger itself checks the entries.
 */
export function hledgerJournal(
  { from, to, timeZone, balances }: Books,
  lines: DailyLine[],
  currencies: string[],
  accounts: Accounts,
): string {
  const posting = (role: AccountRole, text = ''): string =>
    `    ${accounts[role] ?? role}  ${text}`.trimEnd();
  const balance = (side: 'opening' | 'closing', currency: string): string =>
    `= ${amount(balances[currency]?.[side] ?? 0, currency)}`;
  const blocks = [
    [`; Stripe's balance from ${from} to ${to}, in ${timeZone}`],
    [...new Set(Object.values(accounts))].map((name) => `account ${name}`),
    // The decimal mark is always given, or 1.000 could be read as a thousand.
    currencies.map((code) => `commodity ${amount(0, code).replace(/^0 /, '0. ')}`),
    ...currencies.map((currency) => [
      `${from} Stripe opening balance`,
      posting('clearing', balance('opening', currency)),
      posting('opening'),
    ]),
    ...entriesOf(lines, 'day').map(({ date, currency, postings }) => [
      `${date} Stripe ${currency.toUpperCase()}`,
      ...postings.map(([role, amountMinor]) => posting(role, amount(amountMinor, currency))),
    ]),
    ...currencies.map((currency) => [
      `${to} Stripe closing balance`,
      posting('clearing', `${amount(0, currency)} ${balance('closing', currency)}`),
    ]),
  ];
  return blocks.map((block) => `${block.join('\n')}\n`).join('\n');
}

function amount(amountMinor: number, currency: string): string {
  return `${majorUnits({ amountMinor, currency })} ${currency.toUpperCase()}`;
}
