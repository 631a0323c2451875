#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import type { OpenQuestions } from '../core/index.js';
import { Refusal, messageOf } from '../core/platform/errors.js';
import { ExitCode } from './exit-code.js';
import { say } from './output/terminal.js';
import { createProgram } from './program.js';

const HOW_TO_ANSWER = [
  'Give the option for each answer. --layout takes JSON or a file of it, and may be repeated.',
  'Or run billonce plan on a file at a terminal: it asks, and saves the answers as a layout file.',
];

async function load(name: string): Promise<Command> {
  const { loadDotEnv } = await import('../core/platform/settings.js');
  loadDotEnv();
  const module = (await import(`./commands/${name}.js`)) as { command: Command };
  return module.command;
}

function throwOnUsageErrors(command: Command): void {
  command.exitOverride().showHelpAfterError('(add --help for usage)');
  command.commands.forEach(throwOnUsageErrors);
}

async function main(): Promise<void> {
  const named = process.argv.slice(2).find((word) => word !== 'help');
  // Only the named command is loaded, to start quickly.
  const program = await createProgram((name) => (name === named ? load(name) : new Command(name)));
  throwOnUsageErrors(program);
  await program.parseAsync();
}

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode ? ExitCode.refused : ExitCode.done;
  for (const line of messageOf(error).split('\n')) say(line, 'red');
  // Matched by name, because importing the class would load Stripe's SDK for every command.
  if (error instanceof Error && error.name === 'NoAnswer') {
    say('Stripe gave no usable answer. It is safe to run the command again.');
  }
  if (!(error instanceof Refusal)) return ExitCode.failed;
  for (const problem of error.problems) say(`  ${problem}`);
  const { questions = [] } = error as Partial<OpenQuestions>;
  if (questions.some(({ choices }) => choices.length > 0))
    for (const line of HOW_TO_ANSWER) say(line);
  return ExitCode.refused;
}

// A closed pipe, as with `| head`, is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? ExitCode.done : ExitCode.failed);
});

await main().catch((error: unknown) => {
  process.exitCode = report(error);
});
