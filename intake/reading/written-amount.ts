import { cellText, Flaw, NumberCell, quoted, type Cell } from './table.js';

/** An amount taken apart, before anything is known of its number format or currency. */
export interface WrittenAmount {
  text: string;
  /** Digits with their thousands and decimal marks. */
  number: string;
  powerOfTen: number;
  isNegative: boolean;
  /** The source holds it as a number, so it has a decimal point and no thousands marks. */
  isTyped: boolean;
  currencyMarks: string[];
}

const MAX_LENGTH = 100;
const MARK = String.raw`[\p{L}\p{Sc}]{1,4}`;
const AMOUNT = new RegExp(
  String.raw`^[-+(]? ?(${MARK}(?:(?<=\p{L})\.(?= |\d+[.,]\d|\d{3}))?)? ?[-+(]? ?` +
    String.raw`([.,]?\d(?:[\d.,'’ ]*\d)?)(?:[eE]([-+]?\d{1,3}))? ?\)? ?(${MARK}\.?)? ?[-)]?$`,
  'u',
);

export function takeAmountApart(cell: Cell | undefined): WrittenAmount | Flaw {
  const text = cellText(cell);
  const isTyped = cell instanceof NumberCell;
  if (text === '') return new Flaw('the amount is missing; write 0 where nothing is owed');
  if (text.length > MAX_LENGTH) return notAnAmount(text);
  if (/^\d[\d.,]*$/.test(text)) {
    return { text, number: text, powerOfTen: 0, isNegative: false, isTyped, currencyMarks: [] };
  }
  if (!isTyped && /\dE\+\d/.test(text)) {
    return new Flaw(
      `the amount ${quoted(text)} may have lost digits in a spreadsheet; format it as a number`,
    );
  }
  // Full-width digits and signs are the usual ones. Raised digits, as in footnote marks, are not.
  const plain = text
    .replace(/[\uff01-\uffe6]/g, (character) => character.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    .replace(/\s+/g, ' ')
    // Accounting formats show zero as a dash.
    .replace(/^(\p{Sc} ?)-$|^-( ?\p{Sc})$/u, '$1 0$2');
  const [, before, number, power = '0', after] = AMOUNT.exec(plain) ?? [];
  if (number === undefined) return notAnAmount(text);
  return {
    text,
    number,
    powerOfTen: Number(power),
    isNegative: /[-()]/.test(plain.replace(/(?<=\d)e-/i, '')),
    isTyped,
    currencyMarks: [before, after].filter((mark) => mark !== undefined),
  };
}

export function notAnAmount(text: string): Flaw {
  return new Flaw(`the amount ${quoted(text)} is not a number`);
}
