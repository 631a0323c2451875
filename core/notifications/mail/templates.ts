import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Liquid } from 'liquidjs';
import { Refusal, messageOf } from '../../platform/errors.js';
import { MESSAGE_KINDS, type MessageKind } from './rules.js';
import { sampleOf } from './samples.js';

export type Render = (kind: MessageKind, variables: object) => { subject: string; text: string };

export const BUILT_IN_TEMPLATES = fileURLToPath(new URL('templates', import.meta.url));
const EXTENSION = '.liquid';
const FORM = /^Subject:(.*)\n\n([^]*)$/;

/** Reads the built-in templates and the user's, and refuses any that would fail on a message. */
export function loadTemplates(folder: string | undefined): Render {
  const templates = readFolder(BUILT_IN_TEMPLATES);
  const problems: string[] = [];
  if (folder !== undefined) {
    const replacements = readFolder(folder);
    const unknown = Object.keys(replacements).filter((name) => !Object.hasOwn(templates, name));
    const known = Object.keys(templates).join(', ');
    problems.push(...unknown.map((name) => `${name}${EXTENSION}: name it one of ${known}`));
    Object.assign(templates, replacements);
  }
  // With `templates` given, an `include` reads no file.
  const liquid = new Liquid({
    templates,
    strictVariables: true,
    strictFilters: true,
    renderLimit: 5000,
  });
  const render: Render = (kind, variables) => {
    // Split before any value is filled in, so that none can move text into the subject.
    const parts = FORM.exec(templates[kind] ?? '')?.slice(1) ?? [];
    try {
      const [subject, text] = parts.map((part) =>
        String(liquid.parseAndRenderSync(part, variables)).trim(),
      );
      if (!subject || !text) throw new Error('write "Subject: …", an empty line, and the text');
      return { subject, text: `${text}\n` };
    } catch (error) {
      throw new Error(`${kind}${EXTENSION}: ${messageOf(error)}`, { cause: error });
    }
  };

  for (const kind of MESSAGE_KINDS) {
    try {
      for (const isFull of [true, false]) render(kind, sampleOf(kind, { isFull }));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  if (problems.length === 0) return render;
  throw new Refusal('Fix these mail templates:', problems, 'invalid_settings');
}

function readFolder(folder: string): Record<string, string> {
  try {
    const files = readdirSync(folder).filter(
      (name) => name.endsWith(EXTENSION) && !name.startsWith('.'),
    );
    return Object.fromEntries(
      files.map((name) => [name.slice(0, -EXTENSION.length), readText(join(folder, name))]),
    );
  } catch (error) {
    throw new Refusal(
      'Set BILLONCE_MAIL_TEMPLATES_PATH to a folder of .liquid files in UTF-8:',
      [messageOf(error)],
      'invalid_settings',
    );
  }
}

function readText(path: string): string {
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\ufffd') || text.includes('\0')) throw new Error(`${path} is not UTF-8`);
  return text.replace(/\r\n?/g, '\n');
}
