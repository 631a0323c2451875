import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa, execaNode } from 'execa';
import { basicEnvironment } from '../embedded/environment.js';
import { NODE_FLAGS } from '../embedded/parts.js';
import type { Job } from './baselines/job.js';
import { auditBooks } from './books.js';
import type { Lab } from './lab.js';

const FOLDER = fileURLToPath(new URL('baselines', import.meta.url));

/** Runs another design in a process of its own, audits it, and gives its bills a second. */
export async function runBaseline(
  lab: Lab,
  name: 'textbook' | 'dbos' | 'restate',
  given: Pick<Job, 'bills' | 'temporalAddress' | 'width'>,
) {
  if (!existsSync(join(FOLDER, 'node_modules'))) await execa('npm', ['ci'], { cwd: FOLDER });
  const [stripe, databaseUrl] = [await lab.simulator(given.bills), await lab.postgres()];
  const job: Job = { ...given, stripeUrl: stripe.url, databaseUrl, folder: lab.folder };
  const log = { file: join(lab.folder, `${name}.log`), append: true };
  const { ipcOutput } = await execaNode(join(FOLDER, `${name}.ts`), {
    ipcInput: job,
    nodeOptions: [...process.execArgv, ...NODE_FLAGS],
    env: basicEnvironment(),
    extendEnv: false,
    stdout: log,
    stderr: log,
  });
  await auditBooks(stripe.control, given.bills);
  return given.bills / (ipcOutput[0] as number);
}
