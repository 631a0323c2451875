// `npm run chaos -- --help`
import { randomInt } from 'node:crypto';
import { inspect } from 'node:util';
import { Command, InvalidArgumentError, Option } from 'commander';
import pMap from 'p-map';
import { withPrivateBuild } from '../support/checkout.js';
import { ACTS } from './acts.js';
import { runBusiness } from './business-run.js';
import { runChaos } from './chaos-run.js';
import { PLANTS, plant } from './plants.js';
import { reportOf, totalOf } from './report.js';

/** With no fan-out named, a run of this size has a child for each customer, which is slow. */
const PER_CHILD = { bills: 150, kills: 8 };
const FEWEST_BILLS = 20;

const atLeast = (least: number) => (text: string) => {
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
};

const flags = new Command('npm run chaos --')
  .description('Bills simulated customers while everything breaks, then audits the books.')
  .option('--seed <n>', 'repeat the choices of an earlier run', atLeast(0))
  .addOption(
    new Option('--seeds <list>', 'several seeds, such as 1,2,3')
      .argParser((text) => text.split(',').map(atLeast(0)))
      .conflicts('seed'),
  )
  .option('--bills <n>', 'for each seed', atLeast(FEWEST_BILLS), 2000)
  .option('--kills <n>', 'for each seed', atLeast(0), 16)
  .option('--batched', 'only this fan-out; by default a small per-child run is added')
  .addOption(new Option('--per-child', 'only this fan-out').conflicts('batched'))
  .addOption(
    new Option('--acts <names...>', 'what the operator does; by default each once').choices(
      Object.keys(ACTS),
    ),
  )
  .addOption(
    new Option('--business [customers]', 'three months of a business, audited by invoice')
      .argParser(atLeast(1))
      .conflicts(['bills', 'acts', 'atOnce']),
  )
  .option('--at-once <n>', 'runs side by side', atLeast(1), 1)
  .option('--patience <seconds>', 'a run that stands still for longer fails', atLeast(1), 180)
  .addOption(new Option('--plant <bug>', 'in a private build').choices(Object.keys(PLANTS)))
  .option('--keep-defences', 'with --plant: leave in the other layers that stop that bug')
  .parse()
  .opts();

function plannedRuns() {
  const { bills, kills, perChild } = flags;
  const seeds = flags.seeds ?? [flags.seed ?? randomInt(1_000_000)];
  const runs = seeds.map((seed: number) => ({ seed, bills, kills, batched: !perChild }));
  if (flags.batched || perChild || flags.plant) return runs;
  const small = {
    bills: Math.min(bills, PER_CHILD.bills),
    kills: Math.min(kills, PER_CHILD.kills),
  };
  return [...runs, { ...small, seed: seeds[0], batched: false }];
}

const interrupted = new AbortController();
const { signal } = interrupted;
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort());

await withPrivateBuild('chaos', async (build) => {
  if (flags.plant) await plant(build, flags.plant, flags.keepDefences);

  const startedAtMs = Date.now();
  const shared = { build, signal, acts: flags.acts, patienceMs: flags.patience * 1000 };
  const results = await pMap(
    plannedRuns(),
    async (run) => {
      signal.throwIfAborted();
      const title = `Seed ${run.seed}, ${run.batched ? 'batched' : 'per child'}`;
      const what = flags.business ? 'a business' : `${run.bills} bills`;
      console.log(`${title}: ${what} and ${run.kills} kills...`);
      const customers = flags.business === true ? undefined : flags.business;
      const result = await (flags.business
        ? runBusiness({ ...shared, ...run, customers })
        : runChaos({ ...shared, ...run }));
      console.log(reportOf(title, result));
      return result;
    },
    { concurrency: flags.atOnce, stopOnError: false },
  );
  const total = totalOf(results, (Date.now() - startedAtMs) / 1000);
  if (results.length > 1) console.log(reportOf('In all', total));
  if (total.findings.length > 0) process.exitCode = 1;
}).catch((error) => {
  console.error(
    signal.aborted ? 'Interrupted. Nothing is left running.' : inspect(error, { depth: 5 }),
  );
  process.exitCode = 1;
});
