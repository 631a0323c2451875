import { redactSecrets } from './secrets.js';

// Control characters and the marks that reorder text: either could forge what a person reads.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes text from a file, from Stripe or from a user inert on one line of a terminal. */
export function plain(text: string): string {
  return redactSecrets(text).replace(UNPRINTABLE, escaped);
}

/** JSON that means the same to a parser, and nothing to a terminal. */
export function inertJson(value: unknown, indent?: number): string {
  return inertLines(JSON.stringify(value, null, indent));
}

/** Spells out every unprintable character but the end of a line. */
export function inertLines(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : escaped(character),
  );
}
