import type { Layout } from './layout.js';
import { type Choice, type Questions, choice } from './questions.js';
import { quoted } from './table.js';
import { HINTS } from './vocabulary.js';

/** A column that no rule reads. */
export interface Column {
  index: number;
  name: string;
  /** The name, for hints to match. */
  words: string;
  /** Its different values among the first rows. */
  values: string[];
  layout: Layout;
  questions: Questions;
}

export function hints({ words }: Column, hint: RegExp): boolean {
  return hint.test(words) && !HINTS.harmless.test(words);
}

export function askAbout(column: Column, doubt: string, text: string, choices: Choice[]): void {
  const { name, questions } = column;
  questions.ask(`The column ${quoted(name)} ${doubt}`, text, () => [...choices, ignoring(name)]);
}

export function ignoring(name: string): Choice {
  return choice('The column does not matter', { ignore: [name] });
}

export function leavingOut(name: string): Choice {
  return choice('Leave out the rows that have it', {
    values: { [name]: { '': 'open', '*': { leaveOut: name } } },
  });
}
