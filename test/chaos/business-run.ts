import { randomUUID } from 'node:crypto';
import { mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Connections } from '../../core/connections.js';
import { readSettings } from '../../core/platform/settings.js';
import { wakeRefunds, wakeRun } from '../../core/runs/workflow.js';
import { databaseUrl, grpcAddress, httpUrl } from '../../embedded/addresses.js';
import { poll } from '../../embedded/poll.js';
import { freePort } from '../../embedded/ports.js';
import { preparePostgres } from '../../embedded/postgres-server.js';
import { type Server, answersOk } from '../../embedded/server-process.js';
import { prepareTemporal } from '../../embedded/temporal-server.js';
import { startSimulator } from '../../simulator/server.js';
import { timeOf } from '../business/books.js';
import { Office } from '../business/office.js';
import { PLOTS } from '../business/plots.js';
import { type Site, playStory } from '../business/story.js';
import { cleanEnvironment } from '../support/checkout.js';
import { Clock, prepareForClock } from '../support/clock.js';
import { createDatabase } from '../support/create-database.js';
import type { ChaosOptions, ChaosResult } from './chaos-run.js';
import { Dice } from './dice.js';
import { Journal } from './journal.js';
import { RestartingServer } from './restarting-server.js';
import { NoConvergence } from './watch.js';

type BusinessOptions = Omit<ChaosOptions, 'bills' | 'acts'> & { customers?: number };

const SHORT_DELAYS = { BILLONCE_SETTLE_WAIT: '1s', BILLONCE_PARTIAL_REFUND_WAIT: '8s' };
/** The story makes about this many charges for each customer, over which the kills are spread. */
const CHARGES_PER_CUSTOMER = 3;
const LOOK_EVERY_MS = 250;

/** Runs and refunds that have work to do now, or in a moment. */
const BUSY = `
  SELECT series, period, false AS refunds FROM billonce.runs
  WHERE finished_at IS NULL AND (NOT idle OR EXISTS (
    SELECT FROM billonce.bills WHERE run_id = runs.id
      AND (due_at <= now() OR status IN ('pending', 'unknown') OR billonce.is_to_close(bills, runs))))
  UNION
  SELECT series, period, true FROM billonce.refunds JOIN billonce.runs ON runs.id = run_id
  WHERE due_at <= now() + interval '1 minute'`;

/**
 * The business story on real Temporal, workers and vaults, which are killed with a charge in flight.
 * It moves this process's clock, so only one can run at a time. Leaves nothing running.
 */
export async function runBusiness(options: BusinessOptions): Promise<ChaosResult> {
  const { seed, customers, signal } = options;
  const folder = await mkdtemp(join(tmpdir(), `billonce-business-${seed}-`));
  const journal = new Journal(join(folder, 'events.log'));
  const cleanups: (() => unknown)[] = [];
  let keep = true;
  try {
    const world = await startWorld(options, { folder, journal, cleanups });
    const story = { seed, customers, exportsIssueDates: seed % 2 === 1 };
    const { invoices, findings } = await playStory(world, story);
    keep = findings.length > 0;
    const { seconds, counts } = journal;
    return { bills: invoices, seconds, counts, findings, keptIn: keep ? folder : undefined };
  } catch (error) {
    keep = !signal?.aborted;
    if (!keep) throw error;
    throw new Error(`Seed ${seed} was not finished. Its log is in ${folder}`, { cause: error });
  } finally {
    while (cleanups.length > 0) await cleanups.pop()();
    if (!keep) await rm(folder, { recursive: true });
  }
}

async function startWorld(options: BusinessOptions, { folder, journal, cleanups }) {
  const { build, seed, batched, signal, patienceMs = 180_000 } = options;
  const dice = new Dice(seed);
  const offsetFile = join(folder, 'clock-offset');
  const clock = new Clock();
  cleanups.push(() => clock.stop());
  async function moveTo(time: string) {
    await clock.moveTo(time);
    await writeFile(`${offsetFile}.next`, `${clock.offsetMs}`);
    await rename(`${offsetFile}.next`, offsetFile);
  }
  await moveTo(timeOf(0));
  const simulator = await startSimulator({ seed });
  cleanups.push(() => simulator.close());
  const stripe = simulator.control;

  async function serve(name: string, server: Server) {
    const running = new RestartingServer(name, server, join(folder, `${name}.log`));
    cleanups.push(() => running.stop());
    await running.keepUp();
    return running;
  }

  const environment = cleanEnvironment();
  const [postgresPort, password] = [await freePort(), randomUUID()];
  const where = { folder: join(folder, 'postgres'), logFile: join(folder, 'database.log') };
  const postgres = await preparePostgres({ ...where, port: postgresPort, password, environment });
  const servers = [await serve('database', postgres)];
  const port = await freePort();
  const uiPort = await freePort(undefined, [port]);
  servers.push(
    await serve('temporal', await prepareTemporal({ folder, port, uiPort, environment })),
  );

  async function serveBillonce(command: string, env, listenOn: number) {
    const followClock = `--import=${import.meta.resolve('./follow-clock.js')}`;
    return serve(command, {
      command: process.execPath,
      args: [followClock, join(build, 'scripts/billonce.js'), command, `--port=${listenOn}`],
      cwd: folder,
      env: { ...env, CLOCK_OFFSET_FILE: offsetFile },
      isReady: () =>
        answersOk(`${httpUrl(listenOn)}/${command === 'vault' ? 'healthz' : 'readyz'}`),
    });
  }

  let killsLeft = options.kills;
  let ambushAt = 0;
  const gap = () => {
    const charges = (options.customers ?? Object.keys(PLOTS).length) * CHARGES_PER_CUSTOMER;
    return dice.between(1, Math.ceil(charges / options.kills));
  };
  /** Every so many payments, has Stripe hold back its answer to a charge, and kills a part then. */
  async function sabotage(victims: RestartingServer[]) {
    if (killsLeft === 0) return;
    if ((await stripe.heldCount()) > 0) {
      const victim = dice.pick(victims);
      await victim.kill();
      journal.count('kills', victim.name);
      await stripe.releaseHeld();
      killsLeft -= 1;
      ambushAt = (await stripe.payments()).length + gap();
    }
    if (killsLeft > 0 && (await stripe.payments()).length >= ambushAt) {
      ambushAt = Infinity;
      await stripe.addFault({ kind: 'hold_reply', operation: 'payment_intents.confirm' });
    }
  }

  const library = await import(pathToFileURL(join(build, 'core/index.js')).href);

  async function install(): Promise<Site> {
    const vaultPort = await freePort();
    const env = {
      ...environment,
      ...SHORT_DELAYS,
      BILLONCE_HOME: join(folder, 'home'),
      DATABASE_URL: await createDatabase(databaseUrl(postgresPort, password)),
      TEMPORAL_ADDRESS: grpcAddress(port),
      BILLONCE_TASK_QUEUE: `business-${vaultPort}`,
      BILLONCE_VAULT_URL: httpUrl(vaultPort),
      BILLONCE_VAULT_TOKEN: randomUUID(),
      BILLONCE_VAULT_WORKER_TOKEN: randomUUID(),
    };
    await prepareForClock(env.DATABASE_URL);
    await clock.govern(env.DATABASE_URL);
    const toStripe = { STRIPE_API_BASE: simulator.url, STRIPE_SECRET_KEY: 'sk_test_chaos' };
    const vault = await serveBillonce('vault', { ...env, ...toStripe }, vaultPort);
    const worker = await serveBillonce('worker', env, await freePort());
    const connections = new Connections(readSettings(env), env);
    const { database, settings } = connections;
    const temporal = await connections.temporal();
    const lose = () =>
      Promise.all([worker, vault].map((part) => part.kill().then(() => part.stop())));
    cleanups.push(() => Promise.all([lose(), connections.close()]));

    async function untilQuiet(isQuiet: () => Promise<boolean>) {
      const look = async () => {
        signal?.throwIfAborted();
        const parts = [...servers, vault, worker];
        await sabotage(parts);
        for (const part of parts) await part.keepUp();
        return isQuiet().catch((error) => journal.note(`A look failed: ${error.message}`));
      };
      if (await poll(look, patienceMs, LOOK_EVERY_MS)) return;
      const { rows } = await database.query(BUSY);
      throw new NoConvergence(`Still busy after ${patienceMs / 1000} s: ${JSON.stringify(rows)}`);
    }

    return {
      office: new Office(env, { batched, library }),
      // Temporal's timers keep real time, so the harness does what they would have done by now.
      async poll() {
        const taskQueue = settings.BILLONCE_TASK_QUEUE;
        let pass;
        await untilQuiet(async () => {
          const workflowId = `${taskQueue}:${randomUUID()}`;
          pass ??= await temporal.workflow.start('followStripe', { taskQueue, workflowId });
          if ((await pass.describe()).status.name === 'RUNNING') return false;
          for (const { refunds, ...run } of (await database.query(BUSY)).rows) {
            await (refunds ? wakeRefunds : wakeRun)(temporal, settings, run);
          }
          return true;
        });
      },
      work: () => untilQuiet(async () => (await database.query(BUSY)).rowCount === 0),
      lose,
    };
  }

  return { clock: { moveTo }, stripe, stripeUrl: simulator.url, install, journal };
}
