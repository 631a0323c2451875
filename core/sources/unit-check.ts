import { currencyRules } from '../domain/currencies.js';
import { type Money, formatMoney } from '../domain/money.js';
import type { Layout } from './layout.js';
import { type Questions, choice } from './questions.js';
import { type TableBatch, type TableRow, filledCells, quoted, spaced, textAt } from './table.js';
import type { Column } from './unread-column.js';
import type { Check } from './unread-columns.js';
import { HINTS, PAGING } from './vocabulary.js';

/** Asks where `text`, which stands in `where`, names a unit that the amounts are not read in. */
export function checkNamedUnit(
  where: string,
  text: string,
  { amount }: Layout,
  questions: Questions,
): void {
  const words = spaced(text);
  if (HINTS.multiple.test(words)) {
    questions.ask(`By ${quoted(where)}, the amounts are scaled. Export them in full.`, text, () => [
      choice('They are not', { ignore: [where] }),
    ]);
  } else if (HINTS.minor.test(words) && !amount.isUnitStated) askUnit(where, text, questions);
}

function askUnit(where: string, sample: string, questions: Questions): void {
  questions.ask(`Which unit are the amounts in? See ${quoted(where)}.`, sample, () => [
    choice('4999 means 49.99', { unit: 'minor' }, '--amount-unit minor'),
    choice('4999 means 4,999.00', { unit: 'major' }, '--amount-unit major'),
  ]);
}

/** Some systems keep hundredths of every currency, also of those that have none. */
function checkHundredths(
  text: string,
  { amountMinor, currency }: Money,
  questions: Questions,
): void {
  const { exponent } = currencyRules(currency);
  if (exponent === 2 || (exponent === 0 && amountMinor % 100 !== 0)) return;
  const meaning = (minor: number): string =>
    `5000 means ${formatMoney({ amountMinor: minor, currency })}`;
  questions.ask(`Which unit is ${currency.toUpperCase()} in?`, text, () => [
    choice(meaning(5000), { unit: 'iso-minor' }),
    choice(meaning(50 * 10 ** exponent), { unit: 'hundredths' }),
  ]);
}

/** Whole amounts may be cents, where anything in the table says so or points to an API. */
export function checkOfUnit(
  { header, rows, envelope }: TableBatch,
  unread: Column[],
  layout: Layout,
  questions: Questions,
): Check[] {
  const { amount, optional, description } = layout;
  const name = header[amount.column] ?? '';
  if (!description.ignore?.includes(name)) checkNamedUnit(name, name, layout, questions);
  for (const column of unread.filter(({ words }) => HINTS.unit.test(words))) {
    for (const text of column.values) checkNamedUnit(column.name, text, layout, questions);
  }
  const isExport =
    layout.isForeign && (envelope !== undefined || rows.slice(0, 1).some(hasTimestamp));
  const isStripes = (row: TableRow): boolean =>
    [optional.sourceId, optional.reference].some((at) => textAt(row, at).startsWith('in_'));
  if (amount.isUnitStated) {
    const isMinor = amount.unit.endsWith('minor') && description.unit !== 'iso-minor';
    const check: Check = (row, money) => {
      if (money && !isStripes(row)) checkHundredths(textAt(row, amount.column), money, questions);
    };
    return isExport && isMinor ? [check] : [];
  }
  const sign = unread.find(({ words }) => /^(object|livemode)$/.test(words))?.name;
  // A known layout leaves its unit out only where the product has more than one.
  if (sign ?? layout.name) {
    return [(row) => askUnit(sign ?? name, textAt(row, amount.column), questions)];
  }
  if (!amount.isWhole) return [];

  const isApi =
    isExport ||
    header.some((text) => HINTS.api.test(spaced(text))) ||
    [...(envelope?.keys() ?? [])].some((field) => PAGING.more.test(spaced(field))) ||
    unread.some(({ words, values }) => /created|date/.test(words) && UNIX.test(values[0] ?? ''));
  const check: Check = (row, money) => {
    if (!isApi && !isStripes(row)) return;
    const text = textAt(row, amount.column);
    const hasCents = !money || currencyRules(money.currency).exponent > 0;
    const mayBeHundredths = isExport && /00(\.0)?$/.test(text);
    if ((hasCents || mayBeHundredths) && /^\d{3,}(\.0)?$/.test(text))
      askUnit(name, text, questions);
  };
  return [check];
}

const UNIX = /^1\d{9}(\d{3})?$/;

function hasTimestamp(row: TableRow): boolean {
  return filledCells(row).some((text) => /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(text));
}
