// Writes the library's types as one file, so that its users need none of its dependencies' types.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

const root = fileURLToPath(new URL('..', import.meta.url));
const pieces = join(root, '.build/types');

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const flags = [
  '--declaration',
  '--emitDeclarationOnly',
  '--noCheck',
  '--stripInternal',
  '--outDir',
  pieces,
];
execFileSync(process.execPath, [tsc, '--project', root, ...flags], { stdio: 'inherit' });

const bundle = await rollup({
  input: join(pieces, 'core/index.d.ts'),
  external: (id) => !/^[./]/.test(id),
  treeshake: { moduleSideEffects: false },
  plugins: [dts()],
});
await bundle.write({ file: join(root, 'dist/core/index.d.ts') });
rmSync(pieces, { recursive: true });
