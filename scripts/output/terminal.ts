import { pipeline } from 'node:stream/promises';
import { styleText } from 'node:util';
import { inertJson, plain } from '../../core/platform/inert-text.js';

export { plain };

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

/** Leaves standard output open: closing it with an error would end the process before it is told. */
export function printAll(text: AsyncIterable<string>): Promise<void> {
  return pipeline(text, process.stdout, { end: false });
}

export function printJson(document: unknown): void {
  process.stdout.write(`${inertJson(document, 2)}\n`);
}

/** For a secret that the user has asked for. `print` would blank it. */
export function printSecret(secret: string): void {
  process.stdout.write(`${secret}\n`);
}
