import { currencyProblem } from '../domain/money.js';
import type { ColumnRole } from './roles.js';
import { keyword } from './table.js';

export interface AmountName {
  /** The name's keyword, without its unit and currency. */
  base: string;
  /** Other systems' cents are those of ISO 4217. */
  unit: 'minor' | 'iso-minor' | undefined;
  /** As in `Amount (USD)` or `Amount €`. */
  currencyMark: string | undefined;
}

export function readAmountName(name: string): AmountName {
  const [, before = name, code] = /^(.*?)(?:[\s_]in)?[\s_([]+([a-z]{3})[)\]]?$/i.exec(name) ?? [];
  const hasCode =
    code !== undefined && (/^ugx$/i.test(code) || !currencyProblem(code.toLowerCase()));
  const [, base = '', unit] =
    /^(.*?)(?:(?:in)?(cents?|pence|minor|minorunits?))?$/.exec(keyword(hasCode ? before : name)) ??
    [];
  return {
    base,
    unit: unit === undefined ? undefined : unit.startsWith('cent') ? 'iso-minor' : 'minor',
    currencyMark: hasCode ? code : /\p{Sc}/u.exec(name)?.[0],
  };
}

/** `metadata.plan` and `metadata[plan]` both give `plan`. */
export function metadataKey(name: string): string | undefined {
  const [, dotted, bracketed] = /^metadata(?:\.(.*)|\s?\[(.*)\])$/is.exec(name) ?? [];
  return (dotted ?? bracketed)?.trim();
}

export function columnOption(role: ColumnRole): string {
  return `--${role.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`)}-column`;
}

export function columnsIn(header: readonly string[], names: Set<string>): number[] {
  return header.flatMap((name, column) => (names.has(keyword(name)) ? [column] : []));
}

/** As `columnsIn`, whatever unit or currency a name ends in. */
export function amountColumnsIn(header: readonly string[], names: Set<string>): number[] {
  return header.flatMap((name, column) => (names.has(readAmountName(name).base) ? [column] : []));
}

/** An exact spelling outranks a loose one. */
export function columnsCalled(header: readonly string[], given: string): number[] {
  const exact = header.flatMap((name, column) => (name === given ? [column] : []));
  return exact.length > 0 ? exact : columnsIn(header, new Set([keyword(given)]));
}

export function firstFound(ranks: number[][]): number[] {
  return ranks.find((columns) => columns.length > 0) ?? [];
}
