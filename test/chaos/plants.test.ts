import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { buildPath } from '../support/build.js';
import { PLANTS, plant } from './plants.js';

test('each bug can still be planted in the build', async () => {
  const copy = await mkdtemp(join(tmpdir(), 'billonce-plants-'));
  onTestFinished(() => rm(copy, { recursive: true }));
  for (const folder of ['core', 'vault']) {
    await cp(buildPath(folder), join(copy, folder), { recursive: true });
  }

  for (const name of Object.keys(PLANTS)) await expect(plant(copy, name)).resolves.toBeUndefined();
});
