// Installs the dependencies when they are missing. It runs before they exist, so it imports none.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function readJson(...path) {
  const file = join(root, ...path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

// Optional packages are mostly builds for other platforms, which npm rightly leaves out.
const isComplete = Object.entries(readJson('package-lock.json').packages)
  .filter(([path, { optional, devOptional }]) => path !== '' && !optional && !devOptional)
  .every(([path, { version }]) => readJson(path, 'package.json')?.version === version);

if (!isComplete) {
  console.error('Installing dependencies with npm ci');
  const { status } = spawnSync('npm', ['ci', '--include=dev', '--ignore-scripts'], {
    cwd: root,
    stdio: [0, 2, 2],
  });
  process.exitCode = status ?? 1;
}
