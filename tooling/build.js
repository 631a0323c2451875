// Usage: node tooling/build.js [OUT_DIR]. Types are checked by `npm run typecheck`, not here.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const outDir = resolve(process.argv[2] ?? dist);

function compile() {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  // Each file compiles alone, so the libraries' declarations need not even be read.
  const args = [tsc, '--project', root, '--outDir', outDir, '--noCheck', '--noResolve'];
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}

function copyData() {
  for (const folder of ['console', 'core', 'vault']) {
    const files = readdirSync(join(root, folder), { recursive: true });
    for (const file of files.filter((name) => /\.(sql|json|liquid|css|js)$/.test(name))) {
      cpSync(join(root, folder, file), join(outDir, folder, file));
    }
  }
}

function makeBinExecutable() {
  const bin = join(outDir, 'scripts/billonce.js');
  if (existsSync(bin)) chmodSync(bin, 0o755);
}

async function bundleWorkflows() {
  const workflowsPath = join(outDir, 'workflows/index.js');
  if (!existsSync(workflowsPath)) return;
  const { DefaultLogger, bundleWorkflowCode } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  writeFileSync(join(outDir, 'workflows/bundle.js'), code);
}

// A renamed migration must not linger. A folder that the caller named is not ours to empty.
if (outDir === dist) rmSync(dist, { recursive: true, force: true });
compile();
copyData();
makeBinExecutable();
await bundleWorkflows();
