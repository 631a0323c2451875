import { type Run, Refusal } from '../../core/index.js';
import { Rejection } from '../error-page.js';
import type { Route, Visit } from '../route.js';
import { withoutJargon } from './words.js';

export const RUN_ROUTE = '/runs/:series/:period';

/** The library's refusals that name a command or a flag, and what is said in their place. */
const REWORDINGS: [forTheTerminal: RegExp, here: string][] = [
  [
    /^There is no run for .*/s,
    'There is no such run. If its plan still waits for approval, it is under Plans.',
  ],
  [/Say which, with the period, --series or --customer:/, 'Reopen one customer’s bills at a time:'],
  [/^--amount: /, 'That amount cannot be refunded: '],
  [/^--amount refunds a part of one payment.*/s, 'Choose one payment to refund a part of.'],
  [
    / To give a further one, add --part \d+\./,
    ' To give a further one, start again from the customer’s page.',
  ],
  [/add --in-addition-to .*/s, 'ask whoever runs billonce to make it.'],
  [
    /^Some names have no bill.*/s,
    'The bills have changed, so nothing was done. Choose them again.',
  ],
];

export function runOf({ params }: Visit): Run {
  return { series: params.series, period: params.period ?? '' };
}

/** The entry of a table that the address names. */
export function entryOf<Entry>(table: Record<string, Entry>, name = ''): Entry {
  if (!Object.hasOwn(table, name)) throw new Rejection(404, 'There is no page at this address.');
  return table[name] as Entry;
}

export function reasonOf({ form }: Visit): string | undefined {
  return form.get('reason')?.trim() || undefined;
}

export function inPlainWords(route: Route): Route {
  const reword = (text: string): string =>
    withoutJargon(REWORDINGS.reduce((said, [flags, plain]) => said.replace(flags, plain), text));
  return {
    ...route,
    async handle(visit) {
      try {
        return await route.handle(visit);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        throw new Refusal(reword(error.message), error.problems.map(reword), error.code);
      }
    },
  };
}
