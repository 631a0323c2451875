import { styleText } from 'node:util';
import { redactSecrets } from '../../platform/secrets.js';

// Control characters and the marks that reorder text: either could forge what a person reads.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Makes text from a file, from Stripe or from a user inert on one line of a terminal. */
export function plain(text: string): string {
  return redactSecrets(text).replace(UNPRINTABLE, escaped);
}

type Style = Parameters<typeof styleText>[0];

function writeLine(stream: NodeJS.WriteStream, line: string, style?: Style): void {
  const coloured = style !== undefined && stream.isTTY && stream.hasColors();
  stream.write(`${coloured ? styleText(style, plain(line)) : plain(line)}\n`);
}

/** One line of a command's result, on standard output. */
export function print(line = '', style?: Style): void {
  writeLine(process.stdout, line, style);
}

/** One line of progress or advice, on standard error. */
export function say(line = '', style?: Style): void {
  writeLine(process.stderr, line, style);
}

export function printJson(document: unknown): void {
  const text = JSON.stringify(document, null, 2).replace(UNPRINTABLE, (character) =>
    character === '\n' ? character : escaped(character),
  );
  process.stdout.write(`${text}\n`);
}
