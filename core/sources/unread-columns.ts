import type { Money } from '../domain/money.js';
import type { ColumnShapes } from './column-shapes.js';
import { currencyCode, isCurrency } from './currency-marks.js';
import { isIgnored } from './known-layouts.js';
import { type Layout, unreadColumns } from './layout.js';
import { type Questions, choice, columnChoice } from './questions.js';
import { askMeaning, saysNothing, statusMeaning, typeMeaning } from './standing.js';
import { type TableBatch, type TableRow, keyword, quoted, spaced, textAt } from './table.js';
import { checkOfUnit } from './unit-check.js';
import { type Column, askAbout, hints, ignoring, leavingOut } from './unread-column.js';
import { DOUBTFUL_TYPES, HARMLESS_VALUES, HINTS, NO, YES } from './vocabulary.js';
import { roughNumber } from './written-amount.js';
import { readingsOf } from './written-date.js';

/** Looks at a row that would be billed, and asks if it might be billed wrongly. */
export type Check = (row: TableRow, money: Money | undefined) => void;

type Suspicion = (text: string, row: TableRow, money: Money | undefined) => void;

/**
 * A column is suspected for its name or its first values. It is asked about only once a value would
 * change a charge, so a column of refunds that are all zero costs no question.
 */
export function checksOfUnread(
  batch: TableBatch,
  layout: Layout,
  questions: Questions,
  shapes: ColumnShapes,
): Check[] {
  const paid = layout.rules.filter(({ kind }) => kind === 'paid').map(({ column }) => column);
  const columns = [...unreadColumns(layout), ...paid].flatMap((index): Column[] => {
    const name = layout.header[index] ?? '';
    if (isIgnored(name || unnamed(index), layout.description)) return [];
    const values = [...new Set(batch.rows.map((row) => textAt(row, index)))].filter(Boolean);
    return [
      { index, name: name || unnamed(index), words: spaced(name), values, layout, questions },
    ];
  });
  const unread = columns.filter(({ index }) => !paid.includes(index));
  shapes.follow(unread);
  const watch = (suspect: (column: Column) => Suspicion | undefined, among = unread): Check[] =>
    among.flatMap((column) => {
      const suspicion = suspect(column);
      if (!suspicion) return [];
      return (row, money) => {
        const text = textAt(row, column.index);
        if (text !== '') suspicion(text, row, money);
      };
    });
  return [
    (row) => shapes.observe(row, layout),
    ...[currency, deduction, label, notDebt].flatMap((suspect) => watch(suspect)),
    ...watch(
      paidBesideDue,
      columns.filter(({ index }) => paid.includes(index)),
    ),
    ...checkOfNet(layout, questions),
    ...checkOfUnit(batch, unread, layout, questions),
  ];
}

/** Tax is reported and never added, so an amount before tax would be billed short. */
function checkOfNet({ header, amount, optional, name }: Layout, questions: Questions): Check[] {
  const [net = '', tax] = [header[amount.column], header[optional.tax ?? -1]];
  if (name !== undefined || tax === undefined || !HINTS.beforeTax.test(spaced(net))) return [];
  const doubt = `${quoted(net)} may be before tax, and ${quoted(tax)} is never added. Export the amount with tax.`;
  const check: Check = (row) => {
    const text = textAt(row, optional.tax);
    if (saysNothing(text)) return;
    questions.ask(doubt, text, () => [choice('No tax is to be added', { ignore: [tax] })]);
  };
  return [check];
}

function unnamed(index: number): string {
  return `column ${index + 1}`;
}

function currency(column: Column): Suspicion | undefined {
  const { name, words, values, layout } = column;
  const hasCodes = values.length > 0 && values.every(isCurrency);
  // Books kept in one currency name it beside each invoice's, and the amount may be in either.
  const isSuspect =
    layout.optional.currency === undefined
      ? hasCodes || HINTS.currency.test(words)
      : hasCodes && layout.name === undefined;
  if (!isSuspect) return undefined;
  const taking = columnChoice('currency', name);
  const rival = layout.header[layout.optional.currency ?? -1];
  const choices = [rival ? choice(taking.label, { ...taking.patch, ignore: [rival] }) : taking];
  return (text, _, money) => {
    if (currencyCode(text) === money?.currency || text === '$' || /\d[.,]/.test(text)) return;
    askAbout(column, 'may give the currency.', text, choices);
  };
}

/** A payment, credit or cancellation: its date or a yes. `OtherAmount` weighs amounts paid. */
function deduction(column: Column): Suspicion | undefined {
  const { name, layout } = column;
  const stops = hints(column, HINTS.stop) || /^test mode$/.test(column.words);
  const deducts = hints(column, HINTS.deduction) && !HINTS.balance.test(column.words);
  if ((!stops && !deducts) || HINTS.status.test(column.words)) return undefined;
  const subtract = choice('Take it off the amount', { subtract: [name] });
  const leaveOut = leavingOut(name);
  return (text) => {
    if (saysNothing(text) || statusMeaning(keyword(text)) === 'open') return;
    const isDate = readingsOf(text)['day-first'] !== undefined;
    const isAmount = !isDate && text !== '1' && roughNumber(text) !== undefined;
    const isList = text === '#VALUE!';
    const isYes = text === '1' || YES.has(keyword(text));
    const isTakenOff = layout.amount.isDue || column.questions.isAmountOpen;
    if (!stops && !isYes && (isTakenOff || !(isDate || isList))) return;
    if (isList) {
      const doubt =
        'is a list, which cannot be read. If it has part payments, export what is left to pay.';
      askAbout(column, doubt, '', [leaveOut]);
      return;
    }
    const choices = isAmount && layout.amount.per !== 'line' ? [subtract, leaveOut] : [leaveOut];
    if (isYes && /credit/.test(column.words)) {
      const values = { [name]: { [text]: 'credit', '*': 'open' } } as const;
      choices.push(choice('The rows that have it are credit notes', { values }));
    }
    askAbout(column, 'may say that a row is paid, credited or cancelled.', text, choices);
  };
}

/** Some systems never lower the "amount due" as it is paid. */
function paidBesideDue({ index, name, layout, questions }: Column): Suspicion | undefined {
  const { amount, header, description } = layout;
  const due = header[amount.column] ?? '';
  if (!amount.isDue || description.amountIs || !/due|owed/i.test(due)) return undefined;
  return (text, row) => {
    const paid = roughNumber(text);
    const owed = roughNumber(textAt(row, amount.column));
    if (!paid || !owed || questions.isAmountOpen) return;
    const others = [...header.keys()].filter((at) => at !== index && at !== amount.column);
    const shows = (number: number): boolean =>
      others.some((at) => Math.abs((roughNumber(textAt(row, at)) ?? NaN) - number) < 1e-4);
    const isStripes = textAt(row, layout.optional.sourceId).startsWith('in_');
    if (shows(owed + paid)) return;
    if (owed !== paid && !isStripes && !shows(owed) && !shows(owed - paid)) return;
    questions.ask(`Has ${quoted(name)} been taken off ${quoted(due)}?`, text, () => [
      choice('No, take it off', { subtract: [name] }),
      choice('Yes', { amountIs: 'due' }),
    ]);
  };
}

/** A status, a type of document or a direction. */
function label(column: Column): Suspicion | undefined {
  const { name, words, values, layout, questions } = column;
  const isStatus = HINTS.status.test(words) && !HINTS.otherStatus.test(words);
  const isCollection = HINTS.collection.test(words);
  if (HINTS.harmless.test(words) && !isStatus && !isCollection) return undefined;
  const isType = HINTS.type.test(words);
  const stopsCharge = (text: string): boolean => {
    const word = keyword(text);
    if (HINTS.go.test(words)) return NO.has(word) || text === '0';
    // Another system would charge it too.
    if (isCollection && /^(charge)?auto/.test(word)) return true;
    // Free text may well mention a refund or a vendor.
    const isLabel = isType || /^(credit|refund$|gutschrift$|avoir$)/.test(word);
    return (statusMeaning(word) ?? (isLabel ? typeMeaning(word) : undefined) ?? 'open') !== 'open';
  };
  const hasStatuses = values.some((text) => statusMeaning(keyword(text)));
  const isRegion =
    values.every((text) => text.length < 4) ||
    layout.header.some((other) => HINTS.address.test(spaced(other)));
  const isLedger =
    values.length > 1 && values.every((text) => /^(dr?|cr?|debit|credit)$/i.test(text));
  // A status can be turned off only while none of its values is about payment.
  const mustBeKnown =
    (isStatus && (hasStatuses || layout.description.columns?.status !== 'none')) ||
    (HINTS.looseStatus.test(words) && (hasStatuses || !isRegion)) ||
    HINTS.direction.test(words) ||
    isLedger;
  const isSuspect = isStatus || isType || isCollection || hasStatuses || HINTS.go.test(words);
  if (!mustBeKnown && !isSuspect && !values.some(stopsCharge)) return undefined;
  const more = [ignoring(name)];
  let previous = '';
  return (text) => {
    if (text === previous) return;
    previous = text;
    const word = keyword(text);
    const isKnown = statusMeaning(word) ?? typeMeaning(word);
    const isDoubtful = (mustBeKnown && isKnown !== 'open') || (isType && DOUBTFUL_TYPES.has(word));
    if (stopsCharge(text) || (isDoubtful && !HARMLESS_VALUES.has(word))) {
      askMeaning(name, text, questions, more);
    }
  };
}

/** Signs that the rows are not debts to the user at all. */
function notDebt(column: Column): Suspicion | undefined {
  if (column.words === 'id' && column.values.some((id) => /^(ch|py|pi|re|txn|sub)_/.test(id))) {
    return (text) =>
      askAbout(column, 'has ids of payments or subscriptions, not of debts.', text, []);
  }
  if (HINTS.payment.test(column.words)) {
    return (text) => askAbout(column, 'belongs to a list of payments, not of debts.', text, []);
  }
  if (!HINTS.supplier.test(column.words) || /\bid$/.test(column.words)) return undefined;
  return (text) =>
    askAbout(column, 'names a supplier, so this may be money that you owe.', text, []);
}
