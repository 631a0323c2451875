/**
 * References, to be found again after an export or a spreadsheet has changed their punctuation or
 * leading zeros, or where one spelling is the other's bare number.
 */
export class Spellings<Value> {
  readonly #byWhole = new Map<string, Value>();
  readonly #byNumber = new Map<string, Value>();

  add(reference: string, value: Value): void {
    const { whole, number } = spellingOf(reference);
    if (whole) this.#byWhole.set(whole, value);
    if (number) this.#byNumber.set(number, value);
  }

  find(reference: string): Value | undefined {
    if (this.#byWhole.size === 0) return undefined;
    const { whole, number } = spellingOf(reference);
    return this.#byWhole.get(whole) ?? this.#byWhole.get(number) ?? this.#byNumber.get(whole);
  }

  /** As `find`, but a bare number stands for nothing else. */
  findWhole(reference: string): Value | undefined {
    return this.#byWhole.get(spellingOf(reference).whole);
  }
}

/** Without leading zeros. Undefined if the reference has no number. */
export function lastNumberOf(reference: string): string | undefined {
  return spellingOf(reference).number.split(',').at(-1) || undefined;
}

/** The letters that a numbered reference starts with, which tell one numbering from another. */
export function prefixOf(reference: string): string | undefined {
  const { whole, number } = spellingOf(reference);
  return number ? /^\p{L}*/u.exec(whole)?.[0] : undefined;
}

/** Letters between digits are taken for part of a generated id, which follows no numbering. */
export function isRandom(reference: string): boolean {
  return /\d[a-z]+\d/i.test(reference);
}

/** What it would be without the letters that stand before or after it: `OB-INV-7` gives `INV-7`. */
export function withoutAddedLetters(reference: string): string[] {
  const parts = spellingOf(reference).whole.split(',');
  const isWord = (part = '0'): boolean => !/^\d/.test(part);
  const starts = isWord(parts[0]) ? [parts, parts.slice(1)] : [parts];
  const shorter = isWord(parts.at(-1)) ? starts.map((each) => each.slice(0, -1)) : [];
  return [...starts.slice(1), ...shorter]
    .filter((each) => !each.every(isWord))
    .map((each) => each.join());
}

function spellingOf(reference: string): { whole: string; number: string } {
  const found =
    reference
      .normalize('NFC')
      .toLowerCase()
      .match(/\d+|\p{L}+/gu) ?? [];
  const parts = found.map((part) => part.replace(/^0+(?=\d)/, ''));
  return { whole: parts.join(), number: parts.filter((part) => /^\d/.test(part)).join() };
}
