import { existsSync, statSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { currencyProblem } from '../core/domain/currencies.js';
import {
  type Description,
  OpenQuestions,
  type Question,
  type ReadOptions,
  Refusal,
  type Source,
  amend,
  scanSource,
  withSamples,
} from '../core/index.js';
import { messageOf } from '../core/platform/errors.js';
import { inertJson } from '../core/platform/inert-text.js';
import { isAtTerminal } from './output/ask.js';
import { plain, say } from './output/terminal.js';

const STOPPED = 'A question about the source is unanswered, so nothing was done.';

/**
 * The options with the operator's answers laid over their layout. Where nobody can be asked they
 * are unchanged, and whatever reads the source next refuses it with the same questions.
 */
export async function answerQuestions(
  source: Source | undefined,
  options: ReadOptions = {},
): Promise<ReadOptions> {
  if (!source || !isAtTerminal() || !canBeReadAgain(source)) return options;
  const answered = new Set<string>();
  let { layout } = options;
  for (;;) {
    const open = await openQuestionsOf(source, { ...options, layout });
    if (!open) break;
    if (open.questions.some((one) => !canBeAnswered(one) || answered.has(withSamples(one)))) {
      throw open;
    }
    for (const question of open.questions) {
      layout = amend(layout, await ask(question));
      answered.add(withSamples(question));
    }
  }
  if (answered.size > 0) await offerToSave(amend(layout, {}));
  return { ...options, layout };
}

/** A pipe, named or not, gives its bytes once. */
export function canBeReadAgain(source: Source): boolean {
  if (source.kind !== 'file') return source.kind === 'sql';
  return statSync(source.path, { throwIfNoEntry: false })?.isFile() ?? true;
}

function canBeAnswered({ choices, typed }: Question): boolean {
  return choices.length > 0 || typed !== undefined;
}

async function openQuestionsOf(
  source: Source,
  options: ReadOptions,
): Promise<OpenQuestions | undefined> {
  try {
    await scanSource(source, options);
    return undefined;
  } catch (error) {
    if (error instanceof OpenQuestions) return error;
    throw error;
  }
}

async function ask(question: Question): Promise<Description> {
  const { select, text } = await import('@clack/prompts');
  const { choices, typed } = question;
  const prompt = { message: plain(withSamples(question)), output: process.stderr };
  if (choices.length > 0) {
    const picked = await select<Description | 'stop' | 'type'>({
      ...prompt,
      options: [
        // First, so that Enter alone decides nothing about money.
        { label: 'I do not know: stop here', value: 'stop' },
        ...choices.map(({ label, patch }) => ({ label: plain(label), value: patch })),
        ...(typed ? [{ label: `Type a ${typed}`, value: 'type' as const }] : []),
      ],
    });
    if (typeof picked === 'object') return picked;
    if (picked !== 'type') throw new Refusal(STOPPED);
  }
  const code = await text({
    ...prompt,
    validate: (value = '') => currencyProblem(value.trim().toLowerCase()),
  });
  if (typeof code !== 'string') throw new Refusal(STOPPED);
  return { currency: code.trim().toLowerCase() };
}

async function offerToSave(layout: Description): Promise<void> {
  const { text } = await import('@clack/prompts');
  const pathOf = (name: string): string => (extname(name) ? name : `${name}.json`);
  for (;;) {
    const name = await text({
      message: 'To be asked no more, name a layout file for these answers. Enter alone saves none.',
      validate: (value) =>
        value && existsSync(pathOf(value)) ? 'That file exists. Give a new name.' : undefined,
      output: process.stderr,
    });
    if (typeof name !== 'string') throw new Refusal('Nothing was done.');
    if (name === '') return;
    try {
      writeFileSync(pathOf(name), `${inertJson(layout, 2)}\n`, { flag: 'wx' });
      say(`Saved. Next time, give --layout ${pathOf(name)}`);
      return;
    } catch (error) {
      say(`Not saved: ${messageOf(error)}`, 'yellow');
    }
  }
}
