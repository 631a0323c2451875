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
import { KILLED_DURING, LOSES_REPLY, SAVES_A_CARD, addressOf, setTheStage } from './cast.js';
import type { Inbox } from './inbox.js';

const BIN = fileURLToPath(new URL('../billonce.js', import.meta.url));
const PACKAGE = dirname(createRequire(import.meta.url).resolve('billonce/package.json'));
const FILE = join(PACKAGE, 'examples', 'bills.csv');

const REPORT = 'billonce-demo-report.html';
/** Beyond a lease that the killed worker may have held. */
const PATIENCE_MS = 180_000;

export interface Stage {
  period: string;
  stripe: SimulatorControl;
  inbox: Inbox;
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

  chapter(`2. ${SAVES_A_CARD}, whose card has expired, gets an e-mail and saves a new one`);
  await answerTheMessage(stage);

  chapter('3. Run the same file again, as if by mistake');
  await billonce(stage, run);

  chapter("4. Check the simulator's own books");
  return auditBooks(stage.stripe, rows);
}

/** Gives the report's path, which is outside the home so that it outlives the demo. */
export async function leaveAReport(stage: Stage): Promise<string> {
  const folder = await access('.', constants.W_OK).then(
    () => process.cwd(),
    () => mkdtemp(join(tmpdir(), 'billonce-report-')),
  );
  const path = join(folder, REPORT);
  chapter('5. Compare the ledger with Stripe, and write the page for finance');
  await billonce(stage, ['reconcile', stage.period]);
  await billonce(stage, ['report', stage.period, '--out', path]);
  return path;
}

/** A difference makes the command exit with 3, and so fails the demo. */
export async function closeTheBooks(stage: Stage): Promise<void> {
  chapter('6. Stripe pays out. Close the books, from invoice to bank');
  await stage.stripe.payOut();
  const today = new Date().toISOString().slice(0, 10);
  await billonce(stage, [
    'books',
    '--from',
    `${stage.period}-01`,
    '--to',
    today,
    '--time-zone',
    'UTC',
  ]);
}

async function answerTheMessage({ stripe, inbox, signal }: Stage): Promise<void> {
  const address = addressOf(SAVES_A_CARD);
  const { subject, text } = await waitFor(`a message to ${address}`, signal, () =>
    inbox.messages.find(({ to }) => to === address),
  );
  const link = /http:\S+/.exec(text)?.[0];
  if (link === undefined) throw new Error(`The message to ${address} has no link.`);
  const lines = [`To: ${address}`, `Subject: ${subject}`, '', ...text.trim().split('\n')];
  for (const line of lines) say(`  | ${line.replace(link, '(the link)')}`);

  await stripe.followLink(link);
  say('They follow the link and save a card. Nobody tells billonce.', 'yellow');
  const { paymentIntent } = await waitFor(`a payment by ${SAVES_A_CARD}`, signal, async () =>
    (await stripe.payments()).find(({ customer }) => customer === SAVES_A_CARD),
  );
  say(`It sees the card in Stripe's events, and charges it on the bill's own ${paymentIntent}.`);
}

async function waitFor<Found>(
  what: string,
  signal: AbortSignal,
  look: () => Found | undefined | Promise<Found | undefined>,
): Promise<Found> {
  const endMs = Date.now() + PATIENCE_MS;
  while (Date.now() < endMs) {
    if (signal.aborted) throw new Error('The demo was interrupted.');
    const found = await look();
    if (found !== undefined) return found;
    await sleep(100);
  }
  throw new Error(`The demo waited in vain for ${what}.`);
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
