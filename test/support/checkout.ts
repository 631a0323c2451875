import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { Environment } from '../../core/platform/settings.js';
import { basicEnvironment, variablesMatching } from '../../embedded/environment.js';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** None of the developer's own settings, except those that say where the programs are. */
export function cleanEnvironment(): Environment {
  return {
    ...basicEnvironment(),
    ...variablesMatching(process.env, /^BILLONCE_(CACHE|TEMPORAL_CLI)$/),
  };
}

/** A build that nothing else uses. It is inside the checkout, where its files find node_modules. */
export async function withPrivateBuild(name: string, work: (build: string) => Promise<void>) {
  await mkdir(join(root, '.build'), { recursive: true });
  const build = await mkdtemp(join(root, '.build', `${name}-`));
  try {
    await execaNode(join(root, 'tooling/build.js'), [build], { nodeOptions: [], stdio: 'inherit' });
    await work(build);
  } finally {
    await rm(build, { recursive: true, force: true });
  }
}
