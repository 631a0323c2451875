import { parseDecimal } from '../domain/decimal.js';
import { type Cell, Flaw, NumberCell, cellText, quoted } from './table.js';

/** An amount taken apart, before anything is known of its number format or currency. */
export interface WrittenAmount {
  text: string;
  /** Digits with their thousands and decimal marks. */
  number: string;
  powerOfTen: number;
  isNegative: boolean;
  /** It surely has a decimal point and no thousands marks, whatever its column's format. */
  isPlain: boolean;
  /** A spreadsheet writes 1249.99 as `1.25E+03` when its cell is formatted so. */
  mayBeRounded: boolean;
  currencyMarks: string[];
}

const MAX_LENGTH = 100;
const MARK = String.raw`[\p{L}\p{Sc}]{1,4}`;
const SIGN = ' ?[-+(]? ?';
/** The point of `Rs.50` and `kr.50` belongs to the mark. That of `USD.50` could be either. */
const MARK_BEFORE = String.raw`(\p{L}{2}\.|${MARK}(?:\.(?= ))?)?`;
const NUMBER = String.raw`((?:(?<!\p{L})[.,])?\d(?:[\d.,'’ ]*\d)?)(?:[eE]([-+]?\d{1,3}))?`;
const AMOUNT = new RegExp(
  String.raw`^${SIGN}${MARK_BEFORE}${SIGN}${NUMBER} ?\)? ?(${MARK}\.?)? ?[-)]?$`,
  'u',
);

export function takeAmountApart(cell: Cell | undefined): WrittenAmount | Flaw {
  const text = cellText(cell);
  if (text === '') return new Flaw('the amount is missing; write 0 where nothing is owed');
  if (text.length > MAX_LENGTH) return notAnAmount(text);
  const isTyped = cell instanceof NumberCell;
  const amount: WrittenAmount = {
    text,
    number: text,
    powerOfTen: 0,
    isNegative: false,
    isPlain: isTyped,
    mayBeRounded: false,
    currencyMarks: [],
  };
  if (/^\d[\d.,]*$/.test(text)) return amount;

  const tidied = tidy(text);
  const [, before, number, power, after] = AMOUNT.exec(tidied) ?? [];
  if (number === undefined) return notAnAmount(text);
  amount.number = number;
  amount.isNegative = /[-()]/.test(tidied.replace(/(?<=\d)e-/i, ''));
  amount.currencyMarks = [before, after].filter((mark) => mark !== undefined);
  if (power === undefined) return amount;
  return {
    ...amount,
    number: number.replace(',', '.'),
    powerOfTen: Number(power),
    isPlain: true,
    mayBeRounded: !isTyped && text.includes('E+'),
  };
}

/** Full-width digits become the usual ones, but raised ones, as in footnote marks, do not. */
function tidy(text: string): string {
  const accountingZero = /^(\p{Sc} ?)-$|^-( ?\p{Sc})$/u;
  return text
    .replace(/[\uff01-\uffe6]/g, (character) => character.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    .replace(/\s+/g, ' ')
    .replace(accountingZero, '$1 0$2');
}

/** An amount's size, good enough to compare two columns and never to be charged. */
export function roughNumber(text: string): number | undefined {
  const amount = takeAmountApart(text);
  if (amount instanceof Flaw) return undefined;
  const { number } = amount;
  const decimal = parseDecimal(number, 'decimal-point') ?? parseDecimal(number, 'decimal-comma');
  return decimal && Number(`${decimal.whole}.${decimal.fraction}`);
}

export function notAnAmount(text: string): Flaw {
  return new Flaw(`the amount ${quoted(text)} is not a number`);
}
