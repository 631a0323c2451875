import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseEnv } from 'node:util';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { NETWORK, variablesMatching, withAbsolutePaths } from '../environment.js';
import { writePrivateFile } from '../private-file.js';

const OURS = /^(STRIPE_(SECRET_KEY|API_BASE)$|DATABASE_URL$|TEMPORAL_|BILLONCE_(?!HOME$))/;

/** The variables that the embedded services read. Relative paths are taken from `folder`. */
export function serviceSettings(environment: Environment, folder = process.cwd()): Environment {
  const read = {
    ...variablesMatching(environment, OURS),
    ...variablesMatching(environment, NETWORK),
  };
  return withAbsolutePaths(read, folder);
}

/** A file in the form of `.env`. It may hold the Stripe key, so it must be private. */
export function readSettingsFile(file: string): Environment {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new Refusal(`The service's settings cannot be read. ${messageOf(error)}`);
  }
  if ((statSync(file).mode & 0o006) !== 0) {
    throw new Refusal(`Other users can get at the settings. Run \`chmod 600\` on ${file}`);
  }
  return parseEnv(text);
}

export function formatSettings(settings: Environment): string {
  return Object.entries(settings)
    .map(([name, value = '']) => {
      // The form has no escapes, only a choice of quotes.
      const line = ["'", '`', '"']
        .map((quote) => `${name}=${quote}${value}${quote}\n`)
        .find((candidate) => (parseEnv(candidate) as Environment)[name] === value);
      if (line === undefined)
        throw new Refusal(`${name} has too many kinds of quotes to be saved.`);
      return line;
    })
    .join('');
}

export function writeSettingsFile(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writePrivateFile(file, text);
}
