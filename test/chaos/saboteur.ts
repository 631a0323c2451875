import { execa } from 'execa';
import { identify } from '../../embedded/process-identity.js';
import { signal } from '../../embedded/server-process.js';
import { EXECUTION_FAULTS, TRANSPORT_FAULTS } from '../../simulator/http/faults.js';
import type { Dice } from './dice.js';
import { VICTIMS, type Victim } from './installation.js';
import { type Scene, pause, query, until } from './scene.js';

const [CREATE, CONFIRM] = ['payment_intents.create', 'payment_intents.confirm'] as const;
const RARER_CALLS = [
  'payment_intents.retrieve',
  'payment_intents.cancel',
  'refunds.create',
] as const;
/** `strike` holds requests, and a rejection is final, so it is aimed at customers who are excused. */
const AT_RANDOM = [...TRANSPORT_FAULTS, ...EXECUTION_FAULTS].filter(
  (kind) => !['hold', 'hold_reply', 'invalid_request'].includes(kind),
);
/** A fault that gets past the SDK's one resend costs a child workflow, so each kind is rare. */
const BILLS_PER_FAULT = 2000;
const KILLS_PER_OTHER_BLOW = 12;
const AMBUSH_MS = 45_000;
/** Longer than an activity's heartbeat timeout, and than the timeout of a call to Stripe. */
const LONG_FREEZE_MS = 12_000;
const PAST_KEY_LIFETIME_SECONDS = 25 * 3600;

export async function armStripeFaults({ installation: { stripe }, customers }: Scene, dice: Dice) {
  const probability = Math.min(0.02, Math.max(2 / customers.length, 1 / BILLS_PER_FAULT));
  for (const kind of AT_RANDOM) {
    await stripe.addFault({ kind, operation: CREATE, probability: probability / 2 });
    await stripe.addFault({ kind, operation: CONFIRM, probability });
    for (const operation of RARER_CALLS)
      await stripe.addFault({ kind, operation, probability: 0.02 });
  }
  for (const operation of [CREATE, CONFIRM]) {
    const customer = dice.pick(customers);
    customer.excused = true;
    await stripe.addFault({ kind: 'invalid_request', operation, customer: customer.id });
  }
}

/** The blows of one run, in order. Kills come in volleys, so that they overlap recoveries. */
export function planBlows(scene: Scene, dice: Dice, kills: number) {
  const blows: (() => Promise<unknown>)[] = [];
  for (let left = kills; left > 0;) {
    const victims = dice
      .shuffled(VICTIMS)
      .slice(0, Math.min(left, dice.between(1, VICTIMS.length)));
    const gapsMs = victims.map(() => dice.pick([0, 0, 100, 1000]));
    blows.push(() => volley(scene, victims, gapsMs));
    left -= victims.length;
  }
  const frozen = dice.shuffled(VICTIMS);
  for (let index = 0; index < kills / KILLS_PER_OTHER_BLOW; index++) {
    const durationMs = dice.pick([2000, LONG_FREEZE_MS]);
    blows.push(() => freeze(scene, frozen[index % frozen.length], durationMs));
    blows.push(() => jumpClock(scene));
    blows.push(() => cutConnections(scene));
  }
  return dice.shuffled(blows).map((blow) => {
    const hold = dice.pick(['hold', 'hold_reply', 'hold_reply'] as const);
    return () => strike(scene, hold, blow);
  });
}

/** Waits until Stripe holds a charge whose answer nobody has heard, and strikes then. */
async function strike(scene: Scene, hold: 'hold' | 'hold_reply', blow: () => Promise<unknown>) {
  const { stripe } = scene.installation;
  await stripe.releaseHeld();
  await stripe.addFault({ kind: hold, operation: CONFIRM });
  const caught = async () => (await stripe.heldCount()) > 0;
  await until(scene, async () => (await caught()) || scene.allTried, AMBUSH_MS);
  scene.journal.count('blows', (await caught()) ? 'with a charge in flight' : 'between charges');
  await blow();
  await stripe.releaseHeld();
}

const whenUp = (scene: Scene, victim: Victim) =>
  until(scene, () => scene.installation.processOf(victim));

async function volley(scene: Scene, victims: Victim[], gapsMs: number[]) {
  await Promise.all(
    victims.map(async (victim, place) => {
      if (place > 0) await pause(scene, gapsMs[place]);
      signal(await whenUp(scene, victim), 'SIGKILL');
      scene.journal.count('kills', victim);
    }),
  );
}

async function freeze(scene: Scene, victim: Victim, durationMs: number) {
  const frozen = [await whenUp(scene, victim)];
  signal(frozen[0], 'SIGSTOP');
  try {
    // Each of PostgreSQL's connections is a process of its own.
    const { stdout } = await execa('pgrep', ['-P', `${frozen[0].pid}`], {
      reject: false,
      lines: true,
    });
    frozen.push(...stdout.flatMap((pid) => identify(Number(pid)) ?? []));
    for (const each of frozen) signal(each, 'SIGSTOP');
    scene.journal.count('freezes', victim);
    await pause(scene, durationMs);
  } finally {
    for (const each of frozen) signal(each, 'SIGCONT');
  }
}

async function cutConnections(scene: Scene) {
  for (const link of scene.installation.links) link.cut();
  await query(
    scene,
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
     WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`,
  );
  scene.journal.count('upsets', 'connections cut');
}

/** The held charge then times out, so that it is settled under a key that Stripe has forgotten. */
async function jumpClock(scene: Scene) {
  await scene.installation.stripe.advanceClock(PAST_KEY_LIFETIME_SECONDS);
  scene.journal.count('upsets', 'clock jumped');
  await pause(scene, scene.installation.connections.settings.BILLONCE_STRIPE_TIMEOUT);
}
