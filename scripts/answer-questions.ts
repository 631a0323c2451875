import { existsSync, statSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { currencyProblem } from '../core/domain/currencies.js';
import {
  type Description,
  OpenQuestions,
  type Question,
  type ReadOptions,
  Refusal,
  type Source,
  amend,
  loadLayout,
  scanSource,
  withSamples,
} from '../core/index.js';
import { messageOf } from '../core/platform/errors.js';
import { inertJson } from '../core/platform/inert-text.js';
import { isAtTerminal } from './output/ask.js';
import { plain, say } from './output/terminal.js';
import { savedLayout } from './saved-layout.js';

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
  let reading = options;
  for (;;) {
    const open = await openQuestionsOf(source, reading);
    if (!open) break;
    if (open.questions.some((one) => !canBeAnswered(one) || answered.has(withSamples(one)))) {
      throw open;
    }
    for (const question of open.questions) {
      const patch = await ask(question);
      // An answer outranks the option that named another column.
      const columns = Object.entries(reading.columns ?? {}).filter(
        ([role]) => !(role in (patch.columns ?? {})),
      );
      reading = {
        ...reading,
        columns: Object.fromEntries(columns),
        layout: amend(reading.layout, patch),
      };
      answered.add(withSamples(question));
    }
  }
  if (answered.size > 0) await offerToSave(reading, options.layout);
  return reading;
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

/** Whether the run was given all that this file says, so that saving over it loses nothing. */
function wasGiven(path: string, given: ReadOptions['layout']): boolean {
  try {
    return (
      given !== undefined && isDeepStrictEqual(amend(given, loadLayout(path)), amend(given, {}))
    );
  } catch {
    return false;
  }
}

async function offerToSave(reading: ReadOptions, given: ReadOptions['layout']): Promise<void> {
  const { layout, flags } = savedLayout(reading);
  const { text } = await import('@clack/prompts');
  const pathOf = (name: string): string => (extname(name) ? name : `${name}.json`);
  for (;;) {
    const name = await text({
      message: 'To be asked no more, name a layout file for these answers. Enter alone saves none.',
      validate: (value) =>
        value && existsSync(pathOf(value)) && !wasGiven(pathOf(value), given)
          ? 'That file exists. Give a new name.'
          : undefined,
      output: process.stderr,
    });
    if (typeof name !== 'string') throw new Refusal('Nothing was done.');
    if (name === '') return;
    try {
      const flag = wasGiven(pathOf(name), given) ? 'w' : 'wx';
      writeFileSync(pathOf(name), `${inertJson(layout, 2)}\n`, { flag });
      const rest = flags.length > 0 ? `, and ${flags.join(' and ')} as now` : '';
      say(`Saved. Next time, give --layout ${pathOf(name)}${rest}`);
      return;
    } catch (error) {
      say(`Not saved: ${messageOf(error)}`, 'yellow');
    }
  }
}
