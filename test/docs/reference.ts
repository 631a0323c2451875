import type { Argument, Command, Option } from 'commander';
import { format, resolveConfig } from 'prettier';
import { z } from 'zod';
import { settingsSchema } from '../../core/platform/settings.js';
import { ExitCode } from '../../scripts/exit-code.js';
import { createProgram } from '../../scripts/program.js';

const GENERATED = '<!-- Generated from the definitions by `npm run docs`. Do not edit. -->';

const EXIT_CODES = [
  [ExitCode.done, 'Done. A decline is an outcome, not an error'],
  [ExitCode.failed, 'Failed. It is safe to run the command again'],
  [ExitCode.refused, 'The input or the usage was refused, and nothing was charged'],
  [
    ExitCode.personNeeded,
    'An operator is needed: the run is stopped or stalled, or something is held, unknown or at odds with Stripe',
  ],
];

const code = (text: unknown) => `\`${String(text)}\``;

function table(header: string[], rows: unknown[][]): string {
  if (rows.length === 0) return '';
  return [header, header.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
}

async function page(title: string, blocks: string[]): Promise<string> {
  const options = await resolveConfig(import.meta.url);
  const text = [`# ${title}`, GENERATED, ...blocks].join('\n\n');
  return format(text, { ...options, parser: 'markdown' });
}

function meaningOf(input: Argument | Option): string {
  const { description, argChoices, defaultValue, defaultValueDescription } = input;
  const byDefault: unknown = defaultValueDescription ?? defaultValue;
  return [
    description,
    'mandatory' in input && input.mandatory && 'required',
    argChoices && `one of ${argChoices.map(code).join(', ')}`,
    ['string', 'number'].includes(typeof byDefault) && `default: ${code(byDefault)}`,
  ]
    .filter(Boolean)
    .join('; ');
}

const optionRow = (option: Option) => [code(option.flags), meaningOf(option)];

function argumentName(argument: Argument): string {
  const name = `${argument.name()}${argument.variadic ? '...' : ''}`;
  return argument.required ? `<${name}>` : `[${name}]`;
}

/** A group of options that several commands share is listed under the first of them. */
function* sectionsOf(
  command: Command,
  path: string,
  listed: Map<string, string>,
): Generator<string> {
  const name = `${path} ${command.name()}`.trim();
  const options = command.options.filter((option) => !option.hidden);
  const inGroup = (heading?: string) =>
    options.filter((option) => option.helpGroupHeading === heading).map(optionRow);

  yield `### ${name}`;
  yield `${command.description()}.`;
  yield table(
    ['Takes', 'Meaning'],
    [
      ...command.registeredArguments.map((one) => [code(argumentName(one)), meaningOf(one)]),
      ...inGroup(undefined),
    ],
  );
  for (const heading of new Set(options.flatMap((option) => option.helpGroupHeading ?? []))) {
    const group = table([heading.replace(/:$/, ''), 'Meaning'], inGroup(heading));
    const first = listed.get(group);
    if (!first) listed.set(group, name);
    yield first ? `${heading} as for [${code(first)}](#${first.replaceAll(' ', '-')}).` : group;
  }
  for (const subcommand of command.commands) yield* sectionsOf(subcommand, name, listed);
}

async function importCommand(name: string): Promise<Command> {
  return (await import(`../../scripts/commands/${name}.ts`)).command;
}

export async function commandsPage(): Promise<string> {
  const { commands } = await createProgram(importCommand);
  const listed = new Map<string, string>();
  const headings = new Set(commands.map((command) => command.helpGroup()));
  return page('Commands', [
    '`--json` puts one JSON document on standard output. Progress and logs go to standard error. ' +
      '`plan`, `run` and `status PERIOD` give `period`, `counts` by status, and `totals` in minor ' +
      'units by currency and status.',
    '## Exit codes',
    table(['Code', 'Meaning'], EXIT_CODES),
    ...[...headings].flatMap((heading) => [
      `## ${heading.replace(/:$/, '')}`,
      ...commands
        .filter((command) => command.helpGroup() === heading)
        .flatMap((command) => [...sectionsOf(command, '', listed)]),
    ]),
  ]);
}

interface Setting {
  description?: string;
  readBy?: string;
  default?: string;
  enum?: string[];
}

export function settings(): [name: string, Setting][] {
  const { properties } = z.toJSONSchema(settingsSchema, { io: 'input' });
  return Object.entries(properties as Record<string, Setting>);
}

export function settingsPage(): Promise<string> {
  return page('Settings', [
    'Settings come from the environment, or else from `.env` in the current folder. An empty value ' +
      'counts as unset. A time is written like `30s`, `5m`, `12h` or `3d`. ' +
      "[Deploying](../operate/deploy.md) has the standard variables for proxies, PostgreSQL's TLS " +
      "and Temporal's credentials.",
    table(
      ['Setting', 'Default', 'Read by', 'Meaning'],
      settings().map(([name, setting]) => [
        code(name),
        setting.default ? code(setting.default) : '',
        setting.readBy,
        [setting.description, setting.enum?.map(code).join(', ')].filter(Boolean).join(': '),
      ]),
    ),
  ]);
}
