import { columnsCalled, columnsIn } from './column-names.js';
import type { Description, Meaning } from './description.js';
import type { Layout } from './layout.js';
import { type Choice, type Questions, choice } from './questions.js';
import { Flaw, type TableBatch, type TableRow, keyword, quoted, textAt } from './table.js';
import type { Settlement } from './types.js';
import {
  DOUBTFUL_TYPES,
  CREDIT_STATUSES,
  NO,
  PAID_NAMES,
  STATUSES,
  TYPES,
  TYPE_NAMES,
  YES,
} from './vocabulary.js';

/** A column whose values say whether a row is owed. Each such column has a veto. */
export interface Rule {
  column: number;
  kind: 'status' | 'paid' | 'type' | 'described';
  described: Map<string, Meaning>;
  /** A bare `type` in a team's own file may as well be that of a plan or a customer. */
  mayBeOtherType?: boolean;
}

/** What the rules together say of a row. With nothing set, it is owed. */
export interface Standing {
  isCredit: boolean;
  /** Why it is only counted. */
  leftOut?: string;
  settled?: Settlement;
  /** Payments and quotes are numbered apart from invoices, so their status says nothing of one. */
  isOtherDocument?: boolean;
  flaw?: Flaw;
}

/** `heeded` is the header without the names that are not to be read by their general meaning. */
export function chooseRules(
  { header, rows }: TableBatch,
  heeded: readonly string[],
  statuses: number[],
  { values = {} }: Description,
  isForeign: boolean,
): Rule[] {
  const rules = new Map<number, Rule>();
  const add = (column: number, kind: Rule['kind']): Rule => {
    const rule = rules.get(column) ?? { column, kind, described: new Map<string, Meaning>() };
    rules.set(column, rule);
    return rule;
  };
  // Types come first, because a credit note has statuses of its own.
  for (const column of columnsIn(heeded, TYPE_NAMES)) {
    const hasDocuments = rows.some((row) => typeMeaning(keyword(textAt(row, column))));
    const isBare = keyword(header[column] ?? '') === 'type';
    add(column, 'type').mayBeOtherType = isBare && !isForeign && !hasDocuments;
  }
  for (const column of statuses) add(column, 'status').kind = 'status';
  for (const column of columnsIn(heeded, PAID_NAMES)) add(column, 'paid');
  for (const [name, meanings] of Object.entries(values)) {
    for (const column of columnsCalled(header, name)) {
      const { described } = add(column, /type$/.test(keyword(name)) ? 'type' : 'described');
      for (const [value, meaning] of Object.entries(meanings)) described.set(key(value), meaning);
    }
  }
  return [...rules.values()];
}

/** A value with no letter, such as `+` or `-1`, stands for itself. */
function key(value: string): string {
  return /\p{L}/u.test(value) ? keyword(value) : value;
}

export function saysNothing(text: string): boolean {
  const isZero = text.includes('0') && !/[1-9#]/.test(text);
  return text === '' || text === '-' || isZero || NO.has(keyword(text));
}

function byWord(words: Record<string, Set<string>>): Map<string, Meaning> {
  const pairs = Object.entries(words).flatMap(([meaning, set]) =>
    [...set].map((word) => [word, meaning as Meaning] as const),
  );
  return new Map(pairs);
}

const STATUS_MEANINGS = byWord(STATUSES);
const CREDIT_MEANINGS = byWord(CREDIT_STATUSES);
const OTHER_DOCUMENT = { refuse: 'such a row cannot be charged; leave it out' };

export function statusMeaning(word: string): Meaning | undefined {
  return STATUS_MEANINGS.get(word);
}

export function typeMeaning(word: string): Meaning | undefined {
  if (TYPES.other.test(word)) return OTHER_DOCUMENT;
  if (TYPES.credit.test(word)) return 'credit';
  return TYPES.invoice.test(word) ? 'open' : undefined;
}

function meaningOf(rule: Rule, text: string, isCredit: boolean): Meaning | undefined {
  const { kind, described } = rule;
  const word = key(text);
  const meaning =
    described.get(word) ??
    (described.has('') && saysNothing(text) ? described.get('') : described.get('*'));
  if (meaning) return meaning;
  if (kind === 'paid') return YES.has(word) ? 'paid' : saysNothing(text) ? 'open' : 'part paid';
  // Where other statuses had to be explained, it may mean an unfinished order or a payment in flight.
  if (word === 'pending' && described.size > 0) return undefined;
  const status = (isCredit ? CREDIT_MEANINGS.get(word) : undefined) ?? statusMeaning(word);
  if (kind === 'status') return status;
  if (text === '') return 'open';
  if (kind === 'described') return status ?? typeMeaning(word);
  const isFree = rule.mayBeOtherType && described.size === 0 && !DOUBTFUL_TYPES.has(word);
  return typeMeaning(word) ?? (isFree ? 'open' : undefined);
}

export function readStanding(
  row: TableRow,
  { rules, header, amount }: Layout,
  isNegative: boolean,
  questions: Questions,
): Standing {
  const standing: Standing = { isCredit: isNegative };
  const unknown: [name: string, text: string][] = [];
  for (const rule of rules) {
    const [name, text] = [header[rule.column] ?? '', textAt(row, rule.column)];
    const meaning = meaningOf(rule, text, standing.isCredit);
    if (meaning === 'open') continue;
    if (meaning === undefined) {
      unknown.push([name, text]);
      standing.isOtherDocument ||= rule.kind === 'type';
    } else if (meaning === 'credit') standing.isCredit = true;
    else if (meaning === 'part paid') {
      const isTakenOff = amount.isDue || (amount.subtract.length > 0 && rule.kind !== 'paid');
      if (!isTakenOff) standing.flaw ??= partlyPaid(name, text);
    } else if (meaning === 'draft') standing.leftOut ??= standing.settled ? undefined : meaning;
    else if (typeof meaning === 'string') standing.settled ??= meaning;
    else if ('leaveOut' in meaning) standing.leftOut = meaning.leaveOut;
    else {
      standing.flaw = new Flaw(`${quoted(name)} is ${quoted(text)}: ${meaning.refuse}`);
      standing.isOtherDocument ||= rule.kind === 'type';
    }
  }
  if (!standing.leftOut && (!standing.settled || standing.isOtherDocument)) {
    for (const [name, text] of unknown) askMeaning(name, text, questions);
  }
  return standing;
}

const ANSWERS: [label: string, meaning: Meaning][] = [
  ['It is owed', 'open'],
  ['It is partly paid', 'part paid'],
  ['It is paid', 'paid'],
  ['It is cancelled', 'voided'],
  ['It is refunded', 'refunded'],
  ['It is written off', 'written off'],
  ['It is a draft', 'draft'],
  ['It is a credit to the customer', 'credit'],
  ['Leave it out', { leaveOut: 'left out' }],
];

export function askMeaning(
  name: string,
  value: string,
  questions: Questions,
  more: Choice[] = [],
): void {
  questions.ask(`What does ${quoted(value)} under ${quoted(name)} say of a row?`, undefined, () => [
    ...ANSWERS.map(([label, meaning]) =>
      choice(label, { values: { [name]: { [value]: meaning } } }),
    ),
    ...more,
  ]);
}

function partlyPaid(name: string, text: string): Flaw {
  return new Flaw(
    `something is already paid (${quoted(text)} under ${quoted(name)}); put what is left in a column called amount_due, or give a --layout with "amountIs": "due" if the amount is what is left, or else with what is paid under "subtract" or that column's meanings under "values"`,
  );
}
