import { access, constants, mkdtemp } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { Environment } from '../../core/platform/settings.js';
import { describeServices } from '../../embedded/services.js';
import type { SimulatorControl } from '../../simulator/control.js';
import { say } from '../output/terminal.js';
import { type Verdict, auditBooks, readOwed } from './books.js';
import { KILLED_DURING, LOSES_REPLY, setTheStage } from './cast.js';

const BIN = fileURLToPath(new URL('../billonce.js', import.meta.url));
const PACKAGE = dirname(createRequire(import.meta.url).resolve('billonce/package.json'));
const FILE = join(PACKAGE, 'examples', 'bills.csv');

const REPORT = 'billonce-demo-report.html';

export interface Stage {
  period: string;
  stripe: SimulatorControl;
  home: string;
  environment: Environment;
  signal: AbortSignal;
}

export async function tellTheStory(stage: Stage): Promise<Verdict> {
  const rows = await readOwed(FILE);
  await setTheStage(
    stage.stripe,
    rows.map(({ customer }) => customer),
  );
  const run = ['run', FILE, '--period', stage.period, '--yes'];

  chapter(`1. Bill ${rows.length} customers on a simulated Stripe, with things going wrong`);
  say(`Some cards decline. Stripe charges ${LOSES_REPLY.join(' and ')}, but the replies are lost.`);
  const ended = new AbortController();
  await Promise.all([
    billonce(stage, run).finally(() => ended.abort()),
    killWorkerMidCharge(stage, ended.signal),
  ]);

  chapter('2. Run the same file again, as if by mistake');
  await billonce(stage, run);

  chapter("3. Check the simulator's own books");
  return auditBooks(stage.stripe, rows);
}

/** Gives the report's path, which is outside the home so that it outlives the demo. */
export async function leaveAReport(stage: Stage): Promise<string> {
  const folder = await access('.', constants.W_OK).then(
    () => process.cwd(),
    () => mkdtemp(join(tmpdir(), 'billonce-report-')),
  );
  const path = join(folder, REPORT);
  chapter('4. Compare the ledger with Stripe, and write the page for finance');
  await billonce(stage, ['reconcile', stage.period]);
  await billonce(stage, ['report', stage.period, '--out', path]);
  return path;
}

function chapter(title: string): void {
  say();
  say(title, 'bold');
}

/** Runs the real command. All that it prints is part of the story, so it goes to standard error. */
async function billonce({ home, environment, signal }: Stage, words: string[]): Promise<void> {
  say(`$ billonce ${words.join(' ').replace(FILE, 'examples/bills.csv')}`, 'cyan');
  const { exitCode } = await execaNode(BIN, words, {
    // Away from the user's own `.env`.
    cwd: home,
    env: environment,
    extendEnv: false,
    ipc: false,
    stdio: ['ignore', process.stderr, process.stderr],
    cancelSignal: signal,
    reject: false,
  });
  if (signal.aborted) throw new Error('The demo was interrupted.');
  if (exitCode !== 0)
    throw new Error(`billonce ${words[0] ?? ''} ended with ${exitCode ?? 'a signal'}.`);
}

async function killWorkerMidCharge(
  { stripe, environment }: Stage,
  ended: AbortSignal,
): Promise<void> {
  while ((await stripe.heldCount()) === 0) {
    if (ended.aborted) return;
    await sleep(50);
  }
  const { worker } = describeServices(environment);
  if (worker === undefined) throw new Error('The demo has no worker to kill.');
  process.kill(worker.pid, 'SIGKILL');
  await stripe.releaseHeld();
  if (process.stderr.isTTY) say();
  say(
    `Killed the worker just after Stripe charged ${KILLED_DURING}, before it heard so.`,
    'yellow',
  );
}
