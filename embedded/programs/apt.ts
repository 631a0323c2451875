import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../core/platform/settings.js';
import { runInstaller } from './installer.js';

/** Runs `apt-get` or `apt-cache`, and gives its output. */
export type Apt = (program: string, args: string[]) => Promise<string>;

/**
 * Unpacks the distribution's packages that `choose` names into `root`. With package lists of its own,
 * apt needs no root and changes nothing else, and still checks the distribution's signatures.
 */
export async function unpackPackages(
  root: string,
  environment: Environment,
  choose: (apt: Apt) => string[] | Promise<string[]>,
): Promise<void> {
  const work = `${root}-apt`;
  await mkdir(join(work, 'lists/partial'), { recursive: true });
  await mkdir(join(work, 'cache'));
  const options = ['-o', `Dir::State::Lists=${work}/lists`, '-o', `Dir::Cache=${work}/cache`];
  // The output is parsed, so it must not be translated.
  const apt: Apt = (program, args) =>
    runInstaller(program, [...options, ...args], { ...environment, LC_ALL: 'C' }, work);

  // One source that fails, such as a third party's, need not hold the packages that are wanted.
  const updateFailure = await apt('apt-get', ['update']).catch((error: unknown) => error);
  try {
    await apt('apt-get', ['download', ...(await choose(apt))]);
  } catch (error) {
    throw updateFailure instanceof Error ? updateFailure : error;
  }
  for (const file of (await readdir(work)).filter((name) => name.endsWith('.deb'))) {
    await runInstaller('dpkg', ['-x', file, root], environment, work);
  }
  await rm(work, { recursive: true });
}
