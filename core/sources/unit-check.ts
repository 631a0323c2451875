import { currencyRules } from '../domain/currencies.js';
import type { Layout } from './layout.js';
import { type Questions, choice } from './questions.js';
import { type TableBatch, quoted, spaced, textAt } from './table.js';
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

/** Whole amounts may be cents, where anything in the table says so or points to an API. */
export function checkOfUnit(
  { header, envelope }: TableBatch,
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
  if (amount.isUnitStated) return [];
  const sign = unread.find(({ words }) => /^(object|livemode)$/.test(words))?.name;
  // A known layout leaves its unit out only where the product has more than one.
  if (sign ?? layout.name) {
    return [(row) => askUnit(sign ?? name, textAt(row, amount.column), questions)];
  }
  if (!amount.isWhole) return [];

  const isApi =
    (layout.isForeign && envelope !== undefined) ||
    header.some((text) => HINTS.api.test(spaced(text))) ||
    [...(envelope?.keys() ?? [])].some((field) => PAGING.more.test(spaced(field))) ||
    unread.some(({ words, values }) => /created|date/.test(words) && UNIX.test(values[0] ?? ''));
  const ids = [optional.sourceId, optional.reference];
  const check: Check = (row, money) => {
    if (!isApi && !ids.some((column) => textAt(row, column).startsWith('in_'))) return;
    const text = textAt(row, amount.column);
    const hasCents = !money || currencyRules(money.currency).exponent > 0;
    if (hasCents && /^\d{3,}(\.0)?$/.test(text)) askUnit(name, text, questions);
  };
  return [check];
}

const UNIX = /^1\d{9}(\d{3})?$/;
