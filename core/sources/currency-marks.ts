import { currencyProblem } from '../domain/money.js';
import { Flaw, quoted } from './table.js';

/** Signs that need no other word on the currency. `$`, `¥` and `kr` are shared by several. */
const TELLING_SIGNS = new Map([
  ['€', 'eur'],
  ['£', 'gbp'],
  ['₹', 'inr'],
  ['us$', 'usd'],
  ['r$', 'brl'],
]);

const LOCAL_SIGNS: Partial<Record<string, string[]>> = {
  aud: ['au$'],
  cad: ['c$'],
  chf: ['fr', 'sfr'],
  cny: ['元'],
  inr: ['rs'],
  jpy: ['円'],
  sgd: ['s$'],
  usd: ['us$'],
};

const signsByCurrency = new Map<string, Set<string>>();

function signsOf(currency: string): Set<string> {
  let signs = signsByCurrency.get(currency);
  if (!signs) {
    const usual = (['symbol', 'narrowSymbol'] as const)
      .flatMap((currencyDisplay) =>
        new Intl.NumberFormat('en', {
          style: 'currency',
          currency,
          currencyDisplay,
        }).formatToParts(),
      )
      .filter(({ type }) => type === 'currency')
      .map(({ value }) => plainMark(value));
    signs = new Set([currency, ...usual, ...(LOCAL_SIGNS[currency] ?? [])]);
    signsByCurrency.set(currency, signs);
  }
  return signs;
}

function plainMark(mark: string): string {
  return mark.normalize('NFKC').toLowerCase().replace(/\.$/, '');
}

/** The lower-case code that a cell or an option stands for. It may not be a real one. */
export function currencyCode(text: string): string {
  const code = text.toLowerCase();
  if (!currencyProblem(code)) return code;
  // As in `Euro - EUR`, `Euro (EUR)` and `code:EUR`.
  const mark = plainMark(/(?: - |\(|:)([A-Z]{3})\)?$/.exec(text)?.[1] ?? text);
  return TELLING_SIGNS.get(mark) ?? mark;
}

export function isCurrency(text: string): boolean {
  return !currencyProblem(currencyCode(text));
}

/**
 * The stated currency, which every sign beside the amount must agree with, or else the one that
 * those signs tell. Undefined where nothing tells.
 */
export function settleCurrency(stated: string, marks: string[]): string | Flaw | undefined {
  const currency = stated
    ? currencyCode(stated)
    : marks.map(currencyCode).find((code) => /^[a-z]{3}$/.test(code));
  if (currency === undefined) return undefined;
  const problem = currencyProblem(currency);
  if (problem) return new Flaw(problem);
  const stranger = marks.find((mark) => !signsOf(currency).has(plainMark(mark)));
  if (stranger === undefined) return currency;
  return new Flaw(
    `the amount is marked ${quoted(stranger)}, which is not ${currency.toUpperCase()}`,
  );
}
