// `npm run bench -- --help`
import { cpus, totalmem } from 'node:os';
import { resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { findTemporal } from '../embedded/programs/temporal.js';
import { withPrivateBuild } from '../test/support/checkout.js';
import { type Figure, format } from './figure.js';
import { Lab } from './lab.js';
import { batched } from './scenarios/batched.js';
import { books } from './scenarios/books.js';
import { children } from './scenarios/children.js';
import { features } from './scenarios/features.js';
import { large } from './scenarios/large.js';
import { pages } from './scenarios/pages.js';
import { plan } from './scenarios/plan.js';
import { rate, sustained } from './scenarios/rate.js';
import { reads } from './scenarios/reads.js';
import { small } from './scenarios/small.js';
import { stops } from './scenarios/stops.js';
import { turns } from './scenarios/turns.js';
import { vault } from './scenarios/vault.js';

const SCENARIOS = {
  children,
  turns,
  batched,
  rate,
  sustained,
  reads,
  stops,
  vault,
  plan,
  small,
  large,
  features,
  pages,
  books,
};

function parseScale(text: string) {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0, such as 0.1.');
}

const program = new Command('npm run bench --')
  .description("Measures billonce, and audits each run from the simulator's books. Needs Linux.")
  .addArgument(new Argument('[scenarios...]', 'by default, all').choices(Object.keys(SCENARIOS)))
  .option('--scale <factor>', 'shrinks or grows every run; targets are for 1', parseScale, 1)
  .option('--profile <folder>', "leave CPU profiles of billonce's processes there")
  .parse();
const { scale, profile } = program.opts();

function printFigure({ measure, value, target, met }: Figure) {
  const verdict = target === undefined ? '' : `  ${met ? 'met' : 'MISSED'}: ${target}`;
  console.log(`  ${measure.padEnd(56)}${value.padStart(16)}${verdict}`);
}

for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => process.exit(1));

await withPrivateBuild('bench', async (build) => {
  const isEmulated = (await findTemporal(process.env)).emulated;
  console.log(
    `${cpus().length} cores (${process.arch}), ${format(totalmem() / 1e9, ' GB')}, ` +
      `Node ${process.version}, Temporal ${isEmulated ? 'emulated' : 'native'}`,
  );
  for (const name of program.args.length > 0 ? program.args : Object.keys(SCENARIOS)) {
    console.log(`\n${name}`);
    await SCENARIOS[name]({
      isEmulated,
      sized: (count: number) => Math.ceil(count * scale),
      inLab: (work) => Lab.with({ build, profiles: profile && resolve(profile) }, work),
      report: (...figures: Figure[]) => figures.forEach(printFigure),
    });
  }
});
