import { readFileSync } from 'node:fs';
import { Refusal, messageOf } from '../platform/errors.js';
import { type Description, descriptionSchema } from './description.js';
import { knownLayouts } from './known-layouts.js';

/** The description that a known layout's name, a file's path or JSON text stands for, checked. */
export function loadLayout(given: Description | string): Description {
  if (typeof given !== 'string') return checked(given, 'the layout');
  if (isKnown(given)) return { extends: given };
  const isJson = given.trimStart().startsWith('{');
  const name = isJson ? 'the layout' : `the layout file ${given}`;
  try {
    const json = isJson ? given : new TextDecoder().decode(readFileSync(given));
    return checked(JSON.parse(json), name);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if ((error as NodeJS.ErrnoException).code === 'ENOENT')
      throw unknown(`file or layout ${given}`);
    throw new Refusal(`Cannot read ${name} as JSON: ${messageOf(error)}`, [], 'invalid_options');
  }
}

function checked(value: unknown, name: string): Description {
  const { data, error } = descriptionSchema.safeParse(value);
  if (error) {
    const problems = error.issues.map((issue) => {
      // Of a value that may take several forms, the first form's message lists what is allowed.
      const { message } = (issue.code === 'invalid_union' && issue.errors[0]?.[0]) || issue;
      return [...issue.path, message].join(': ');
    });
    throw new Refusal(`Fix ${name}:`, problems, 'invalid_options');
  }
  if (data.extends === undefined || isKnown(data.extends)) return data;
  throw unknown(`layout ${data.extends} to extend`);
}

function isKnown(name: string): boolean {
  return name === 'none' || knownLayouts().has(name);
}

function unknown(what: string): Refusal {
  const names = [...knownLayouts().keys(), 'none'].join(', ');
  return new Refusal(`There is no ${what}. The known layouts are ${names}.`, [], 'invalid_options');
}
