#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { Refusal, messageOf } from '../core/platform/errors.js';
import { ExitCode } from './exit-code.js';
import { say } from './output/terminal.js';

/** Each command is a file in commands/. Only the one that is named is loaded, to start quickly. */
const CATALOGUE: Record<string, Record<string, string>> = {
  'Bill:': {
    demo: 'Watch a whole run, faults included, on the Stripe simulator',
    plan: 'Check a file and show what would be charged; moves no money',
    run: 'Plan, ask, and charge each customer once',
    schedule: 'Bill a series every month, from a query or a file',
  },
  'Check:': {
    status: 'List the runs, or show where one stands',
    show: "Tell one customer's whole story",
    report: 'Export a run as CSV, JSON or a page for finance',
    reconcile: 'Compare the ledger, the vault and Stripe, and name each difference',
  },
  'Stop:': {
    pause: 'Hold new charges until resume',
    resume: 'Carry on with a paused or halted run',
    cancel: 'Let charges in flight finish, and cancel every unpaid bill',
    revoke: "Kill the period's vault key at once, then cancel",
  },
  'Mend:': {
    retry: 'Try unpaid bills again now',
    skip: 'Mark bills as paid elsewhere or waived',
    release: 'Let held bills be charged',
    refund: 'Stop collecting bills, and refund those that are paid',
  },
  'Operate:': {
    doctor: 'Check the set-up, and say how to mend it',
    up: 'Start the embedded services in the background',
    down: 'Stop the embedded services',
    service: 'Start the embedded services at boot',
    keys: 'Mint, list and revoke vault keys, and read the audit',
    worker: 'Run a worker in the foreground',
    vault: 'Run the vault in the foreground',
    simulator: 'Run the Stripe simulator in the foreground',
    migrate: 'Upgrade the database schemas',
  },
};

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
  const { version } = createRequire(import.meta.url)('billonce/package.json') as {
    version: string;
  };
  const program = new Command('billonce')
    .description("Collects a period's bills through Stripe, charging each customer exactly once.")
    .version(version)
    .enablePositionalOptions();
  const named = process.argv.slice(2).find((word) => word !== 'help');
  for (const [heading, commands] of Object.entries(CATALOGUE)) {
    for (const [name, summary] of Object.entries(commands)) {
      const command = name === named ? await load(name) : new Command(name);
      program.addCommand(command.description(summary).helpGroup(heading));
    }
  }
  throwOnUsageErrors(program);
  await program.parseAsync();
}

function report(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode ? ExitCode.refused : ExitCode.done;
  for (const line of messageOf(error).split('\n')) say(line, 'red');
  // By name, so that no command has to load Stripe's SDK for this.
  if (error instanceof Error && error.name === 'NoAnswer') {
    say('Stripe gave no usable answer. It is safe to run the command again.');
  }
  if (!(error instanceof Refusal)) return ExitCode.failed;
  for (const problem of error.problems) say(`  ${problem}`);
  return ExitCode.refused;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? ExitCode.done : ExitCode.failed);
});

await main().catch((error: unknown) => {
  process.exitCode = report(error);
});
