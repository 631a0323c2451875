import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Command } from 'commander';
import { untilInterrupted } from '../../core/platform/signals.js';
import { basicEnvironment, variablesMatching } from '../../embedded/environment.js';
import { runningServices, stopServices } from '../../embedded/services.js';
import { startSimulator } from '../../simulator/server.js';
import type { Verdict } from '../demo/books.js';
import { linkToConsole } from '../demo/console-link.js';
import { openInbox } from '../demo/inbox.js';
import { closeTheBooks, leaveAReport, tellTheStory } from '../demo/story.js';
import { ExitCode } from '../exit-code.js';
import { printTable } from '../output/table.js';
import { print, printJson, say } from '../output/terminal.js';

export const command = new Command('demo')
  .option('--json', 'print the verdict as one JSON document')
  .action(async ({ json }: { json?: true }) => {
    const interrupt = new AbortController();
    const interrupted = untilInterrupted().then(() => interrupt.abort());
    const simulator = await startSimulator({ seed: 1, latencyMs: { min: 50, max: 250 } });
    const inbox = await openInbox();
    const home = await mkdtemp(join(tmpdir(), 'billonce-demo-'));
    // None of the user's own settings gets in: the demo must never reach their Stripe or ledger.
    const environment = {
      ...basicEnvironment(),
      ...variablesMatching(process.env, /^(BILLONCE_(CACHE|TEMPORAL_CLI)|TERM|NO_COLOR)$/),
      ...inbox.environment,
      BILLONCE_HOME: home,
      BILLONCE_POLL_INTERVAL: '3s',
      STRIPE_API_BASE: simulator.url,
      STRIPE_SECRET_KEY: 'sk_test_demo',
    };
    try {
      const period = new Date().toISOString().slice(0, 7);
      const { signal } = interrupt;
      const stage = { period, stripe: simulator.control, inbox, home, environment, signal };
      const verdict = await tellTheStory(stage);
      if (!isSound(verdict)) process.exitCode = ExitCode.failed;
      if (!json) printVerdict(verdict);
      const report = await leaveAReport(stage);
      await closeTheBooks(stage);
      if (json) printJson({ ...verdict, report });
      else print(`Open the run's report in a browser: ${pathToFileURL(report).href}`);
      if (process.stdin.isTTY && process.stderr.isTTY) {
        say();
        const link = await linkToConsole(stage);
        say('This link signs you in to the console, at this run:', 'bold');
        // `say` would blank the link's secret.
        process.stderr.write(`${link}\n`);
        say(`The Temporal UI is at ${runningServices(environment).BILLONCE_TEMPORAL_UI_URL ?? ''}`);
        say('Press any key to stop the demo and remove its data.');
        await Promise.race([once(process.stdin.setRawMode(true).resume(), 'data'), interrupted]);
        process.stdin.setRawMode(false).pause();
      }
    } finally {
      await stopServices(environment);
      await Promise.all([
        simulator.close(),
        inbox.close(),
        rm(home, { recursive: true, force: true }),
      ]);
    }
  });

function isSound({ chargedTwice, wronglyCharged, missed }: Verdict): boolean {
  return chargedTwice + wronglyCharged + missed === 0;
}

function printVerdict(verdict: Verdict): void {
  const rows = [
    ['owed something', verdict.owing],
    ['were charged once', verdict.chargedOnce],
    ['were declined, and are followed up', verdict.declined],
    ['were charged twice', verdict.chargedTwice],
    ['were charged a wrong amount', verdict.wronglyCharged],
    ['were missed', verdict.missed],
  ];
  printTable(['Customers who', 'Number'], rows, ['Number']);
  print();
  if (isSound(verdict)) print('Nobody paid twice, and nobody was missed.', 'green');
  else print('The books do not match the file. This is a bug in billonce.', 'red');
}
