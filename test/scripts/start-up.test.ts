import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { buildPath } from '../support/build.js';

test('a revoke reaches the vault without loading the drivers of PostgreSQL or Temporal', async () => {
  const imports = ['scripts/commands/revoke.js', 'core/runs/signal.js'].map(
    (file) => `await import(${JSON.stringify(pathToFileURL(buildPath(file)))});`,
  );
  const program = `${imports.join('')}
    const { createRequire } = await import('node:module');
    console.log(Object.keys(createRequire(import.meta.url).cache).join('\\n'));`;
  const { stdout } = await execa(process.execPath, ['--input-type=module', '--eval', program]);

  expect(stdout).toContain('commander');
  expect(stdout).not.toMatch(/node_modules.(pg|@temporalio)\b/);
});
