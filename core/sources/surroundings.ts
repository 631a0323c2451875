import { currencyProblem } from '../domain/money.js';
import { currencyCode } from './currency-marks.js';
import { isIgnored } from './known-layouts.js';
import type { Layout } from './layout.js';
import { type Questions, choice } from './questions.js';
import { saysNothing } from './standing.js';
import { type TableBatch, cellText, keyword, quoted, spaced } from './table.js';
import { checkNamedUnit } from './unit-check.js';
import { HINTS, PAGING } from './vocabulary.js';

const MAX_TITLE_LENGTH = 200;

/** What was read, for the text around a table to be held against. */
export interface Contents {
  layout: Layout;
  rowCount: number;
  currencies: Set<string>;
}

/** A title, a remark, or what an envelope calls its records. */
export function checkTitle(whole: string, contents: Contents, questions: Questions): void {
  const title = whole.slice(0, MAX_TITLE_LENGTH);
  const { layout } = contents;
  const { description } = layout;
  if (isIgnored(title, description)) return;
  const words = spaced(title);
  const ignoring = choice('It does not matter', { ignore: [title] });
  const says = `The source says ${quoted(title)}`;
  if (/\b(page|seite|pagina) \d+ (of|von|de|sur|di|van) (?!1\b)\d/.test(words)) {
    questions.ask(`${says}, so pages may be missing.`, undefined, () => [ignoring]);
  } else if (HINTS.title.test(words)) {
    questions.ask(`${says}, so it may not list what customers owe.`, undefined, () => [ignoring]);
  }
  checkNamedUnit(title, title, layout, questions);
  for (const [mark] of title.matchAll(/\b[A-Z]{3}\b(?! \p{Lu})|[€£₹]|\b[Ee]uros?\b/gu)) {
    checkCurrency(title, /^euros?$/i.test(mark) ? 'eur' : mark, contents, questions);
  }
}

export function checkEnvelope(
  envelope: TableBatch['envelope'],
  contents: Contents,
  questions: Questions,
): void {
  const { layout } = contents;
  const { description } = layout;
  const described = new Map(
    Object.entries(description.paging ?? {}).map(([field, role]) => [keyword(field), role]),
  );
  for (const [field, cell] of envelope ?? []) {
    const [text, words] = [cellText(cell), spaced(field)];
    const paging = described.get(keyword(field));
    if (!paging && isIgnored(field, description)) continue;
    const role = paging ?? Object.entries(PAGING).find(([, hint]) => hint.test(words))?.[0];
    const limit = { 'record count': contents.rowCount, 'page count': 1, page: 1, offset: 0 };
    const isPartial =
      (words === 'done' && text === 'false') ||
      (role === 'more' ? !saysNothing(text) : Number(text) > limit[role as keyof typeof limit]);
    // In any language, a count of pages or records is a whole number other than the list's length.
    const mayCount =
      layout.isForeign && !role && !HINTS.notCount.test(words) && /^\d{1,7}$/.test(text);
    const isOtherCount = mayCount && +text > 1 && +text !== contents.rowCount;
    if (
      isPartial ||
      isOtherCount ||
      (words === 'total' && Number.isInteger(+text) && +text > contents.rowCount)
    ) {
      // A count may be of something else, and a total may be of money.
      const isSure = paging !== undefined || (isPartial && role !== 'record count');
      const problem = `The source ${isPartial ? 'is' : 'may be'} one page of a longer list, by its ${quoted(field)}. Export all of it.`;
      const ignoring = choice('That does not count records', { ignore: [field] });
      questions.ask(problem, text, () => (isSure ? [] : [ignoring]));
      return;
    }
    if (HINTS.currency.test(words)) checkCurrency(field, text, contents, questions);
    // The field with no name holds the path of the list.
    if (/^$|\b(type|kind|title|report|direction)\b/.test(words))
      checkTitle(text, contents, questions);
    else if (text.length < MAX_TITLE_LENGTH) checkNamedUnit(field, text, layout, questions);
  }
}

function checkCurrency(
  where: string,
  mark: string,
  contents: Contents,
  questions: Questions,
): void {
  const code = currencyCode(mark);
  const { layout, currencies } = contents;
  if (layout.optional.currency !== undefined || currencyProblem(code)) return;
  if (currencies.size === 1 && currencies.has(code)) return;
  const currency = code.toUpperCase();
  questions.ask(`Are the amounts in ${currency}, as ${quoted(where)} says?`, undefined, () => [
    choice('Yes', { currency: code }, `--currency ${code}`),
    choice('No', { ignore: [where] }),
  ]);
}
