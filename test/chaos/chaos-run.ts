import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { startMailbox } from '../support/mailbox.js';
import { ACTS, type ActName } from './acts.js';
import { asMessage } from './audit-messages.js';
import { type Finding, audit } from './audit.js';
import { addToStripe, castCustomers } from './customers.js';
import { Dice } from './dice.js';
import { Installation } from './installation.js';
import { type Counts, Journal } from './journal.js';
import { Operator } from './operator.js';
import { armStripeFaults, planBlows } from './saboteur.js';
import { type Scene, pause, until } from './scene.js';
import { NoConvergence, WATCH_EVERY_MS, isQuiet, watch } from './watch.js';

export interface ChaosOptions {
  /** A folder laid out like `dist`. */
  build: string;
  seed: number;
  bills: number;
  kills: number;
  batched: boolean;
  acts?: ActName[];
  /** A run that stands still for this long has not converged. */
  patienceMs?: number;
  signal?: AbortSignal;
}

export interface ChaosResult {
  bills: number;
  seconds: number;
  counts: Counts;
  findings: Finding[];
  /** The event log and the home, which are kept only if something was found. */
  keptIn?: string;
}

const SHORT_DELAYS = {
  BILLONCE_RETRY_SCHEDULE: '3s,3s,5s,10s',
  BILLONCE_SETTLE_WAIT: '1s',
  BILLONCE_POLL_INTERVAL: '10s',
  BILLONCE_STRIPE_TIMEOUT: '4s',
  BILLONCE_PARTIAL_REFUND_WAIT: '8s',
};
/** For a debit to settle, and for its refund. */
const BANK_SECONDS = 2;
/** The bills are paced to last this long, so that they do not run out before the trouble does. */
const SECONDS_PER = { act: 3, kill: 1 };
/** Most acts plan the whole file again, which takes longer the larger it is. */
const BILLS_PER_FURTHER_SECOND = 1000;
/** Blows and acts are spread over this share of the payments. */
const TROUBLED_SHARE = 0.75;

/** One seeded billing run under faults, from an empty home to its audit. Leaves nothing running. */
export async function runChaos(options: ChaosOptions): Promise<ChaosResult> {
  const { build, seed, bills, kills, batched, acts = Object.keys(ACTS) as ActName[] } = options;
  const dice = new Dice(seed);
  const folder = await mkdtemp(join(tmpdir(), `billonce-chaos-${seed}-`));
  const journal = new Journal(join(folder, 'events.log'));
  const secondsPerAct = SECONDS_PER.act + bills / BILLS_PER_FURTHER_SECOND;
  const seconds = secondsPerAct * acts.length + SECONDS_PER.kill * kills;
  const mailbox = await startMailbox();
  const installation = new Installation(build, folder, {
    ...SHORT_DELAYS,
    ...mailbox.environment,
    BILLONCE_STRIPE_RATE: `${Math.max(10, Math.ceil(bills / seconds))}`,
    BILLONCE_STRIPE_CONCURRENCY: batched ? '30' : '4',
  });
  const ending = new AbortController();
  const scene: Scene = {
    run: { series: 'monthly', period: new Date().toISOString().slice(0, 7) },
    batched,
    installation,
    journal,
    mailbox,
    customers: castCustomers(bills, dice.fork()),
    revocations: [],
    allTried: false,
    signal: AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]),
  };

  const tasks: Promise<unknown>[] = [];
  const begin = (task: Promise<unknown>) => {
    const ended = task.catch((error) => ending.abort(error));
    tasks.push(ended);
    return ended;
  };
  let keep = false;
  try {
    await installation.start(seed);
    void begin(watch(scene, options.patienceMs ?? 180_000));
    await begin(play(scene, dice, { ...options, acts }, begin));
    options.signal?.throwIfAborted();
    const { reason } = ending.signal;
    if (reason && !(reason instanceof NoConvergence)) throw reason;
    ending.abort();
    await Promise.all(tasks);

    const findings = await auditNow(scene);
    if (reason) findings.push({ kind: 'no convergence', detail: reason.message });
    for (const { kind, detail } of findings) journal.note(`FOUND ${kind}: ${detail}`);
    const { faultsByKind } = await installation.stripe.stats();
    const counts = {
      ...journal.counts,
      'Stripe faults': faultsByKind,
      messages: { received: mailbox.messages.length },
      'bills ended': scene.counts,
    };
    const result = { bills, seconds: journal.seconds, counts, findings };
    keep = findings.length > 0;
    return keep ? { ...result, keptIn: folder } : result;
  } catch (error) {
    keep = !options.signal?.aborted;
    if (!keep) throw error;
    throw new Error(`Seed ${seed} was not finished. Its log is in ${folder}`, { cause: error });
  } finally {
    ending.abort();
    await Promise.all(tasks);
    await installation.close();
    await mailbox.close();
    if (!keep) await rm(folder, { recursive: true });
  }
}

async function play(
  scene: Scene,
  dice: Dice,
  { kills, acts }: ChaosOptions,
  begin: (task: Promise<unknown>) => Promise<unknown>,
) {
  const { journal, customers } = scene;
  const { stripe } = scene.installation;
  const operator = new Operator(scene);
  await stripe.configure({ debitSeconds: BANK_SECONDS, refundSeconds: BANK_SECONDS });
  await addToStripe(stripe, customers);
  await armStripeFaults(scene, dice.fork());
  await operator.saveFile();
  await operator.approve();

  // One person does one thing at a time, and in between looks whether the run has stopped.
  const inTurn = pLimit(1);
  const tend = () => inTurn(() => operator.attend());
  let tending = true;
  const tended = begin(
    until(scene, async () => {
      await pause(scene, WATCH_EVERY_MS);
      await tend();
      return !tending;
    }),
  );
  let actsDone = 0;
  const steps = dice.shuffled(acts).map((name) => {
    const ownDice = dice.fork();
    return async () => {
      journal.count('acts begun', scene.allTried ? 'after the first tries' : 'during first tries');
      await inTurn(() => ACTS[name](operator, ownDice));
      journal.count('operator', name);
      await tend();
      actsDone++;
    };
  });
  // Blows keep step with the acts. Otherwise they break one long command again and again.
  const blows = planBlows(scene, dice.fork(), kills).map((blow, index, all) => async () => {
    await until(scene, () => actsDone >= Math.floor((acts.length * index) / all.length));
    await blow();
  });
  await Promise.all([begin(byProgress(scene, blows)), begin(byProgress(scene, steps))]);
  scene.signal.throwIfAborted();

  journal.note('The faults have stopped');
  await stripe.clearFaults();
  await until(scene, () => isQuiet(scene));
  tending = false;
  await tended;
  if ((await auditNow(scene)).length > 0) return;

  // Nothing is owed by anyone who can pay, so this approval has only the window's end to bring.
  journal.note('Quiet, and the books are right. Ending the collection window');
  await operator.approve({ BILLONCE_COLLECTION_WINDOW: '1s' });
  await until(scene, async () => (await operator.status()).state === 'finished');
  scene.counts = (await operator.status()).counts;
}

/** Takes each step when its share of the payments has reached Stripe. */
async function byProgress(scene: Scene, steps: (() => Promise<unknown>)[]) {
  for (const [index, step] of steps.entries()) {
    const offset = Math.floor(
      (scene.customers.length * TROUBLED_SHARE * (index + 0.5)) / steps.length,
    );
    const isReached = async () =>
      (await scene.installation.stripe.payments({ offset, limit: 1 })).length > 0;
    await until(scene, async () => scene.allTried || (await isReached()));
    await step();
  }
}

async function auditNow({ installation, mailbox, customers, revocations }: Scene) {
  const { stripe, connections } = installation;
  const messages = mailbox.messages.map(asMessage);
  const { rows: ledger } = await connections.database.query(
    `SELECT customer, status, amount_minor AS "amountMinor", currency,
       payment_intent AS "paymentIntent", refunded_minor AS "refundedMinor"
     FROM billonce.bills WHERE NOT set_aside`,
  );
  const [payments, refunds] = [await stripe.payments(), await stripe.refunds()];
  const declines = await stripe.declines();
  return audit({ customers, revocations, payments, refunds, declines, messages, ledger });
}
