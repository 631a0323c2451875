import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { tryLock } from '../../stack/lock.js';
import { findPostgres } from '../../stack/programs/postgres.js';
import { downloadTemporal } from '../../stack/programs/temporal-download.js';
import { findTemporal } from '../../stack/programs/temporal.js';
import { buildPath } from '../support/build.js';
import { waitUntil } from '../support/wait.js';

let folder: string;
let env: Record<string, string>;

function writeProgram(path: string, script: string) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), `#!/bin/sh\nPATH=/bin:/usr/bin\n${script}\n`, { mode: 0o755 });
  return join(folder, path);
}

/** Its installs stop halfway until the file `go` exists, and it logs each with what key it could see. */
function writeConda() {
  writeProgram(
    'bin/micromamba',
    `mkdir -p "$4/bin"; echo "echo half" > "$4/bin/temporal"; chmod +x "$4/bin/temporal"
     echo "install$STRIPE_SECRET_KEY" >> "${folder}/installs"
     until [ -e "${folder}/go" ]; do sleep 0.05; done
     echo "echo whole" > "$4/bin/temporal"`,
  );
}

function findInAnotherProcess() {
  const module = pathToFileURL(buildPath('stack/programs/temporal.js'));
  const code = `console.log((await (await import('${module}')).findTemporal(process.env)).command)`;
  const options = { env, extendEnv: false, detached: true, reject: false };
  return execa(process.execPath, ['--input-type=module', '-e', code], options);
}

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'billonce-programs-'));
  env = {
    PATH: join(folder, 'bin'),
    BILLONCE_CACHE: join(folder, 'cache'),
    STRIPE_SECRET_KEY: 'sk_test_x',
  };
  writeConda();
  return () => rmSync(folder, { recursive: true });
});

test('Temporal is taken from the setting first, then from PATH', async () => {
  const [onPath, named] = [writeProgram('bin/temporal', ''), writeProgram('named', '')];
  expect((await findTemporal(env)).command).toBe(onPath);
  expect((await findTemporal({ ...env, BILLONCE_TEMPORAL_CLI: named })).command).toBe(named);
  await expect(findTemporal({ ...env, BILLONCE_TEMPORAL_CLI: folder })).rejects.toThrow(
    'not a program',
  );
});

test('two processes that need Temporal at once share one install', async () => {
  const both = Promise.all([findInAnotherProcess(), findInAnotherProcess()]);
  await waitUntil(() => existsSync(join(folder, 'installs')));
  const lockWhileInstalling = tryLock(join(folder, 'cache/temporal.lock'));
  writeFileSync(join(folder, 'go'), '');
  const [first, second] = await both;
  expect(lockWhileInstalling).toBeUndefined();
  expect(second.stdout).toBe(first.stdout);
  expect(readFileSync(first.stdout, 'utf8')).toContain('whole');
  expect(readFileSync(join(folder, 'installs'), 'utf8')).toBe('install\n');
  expect(first.stderr + second.stderr).toContain('Installing the Temporal CLI');
});

test('an interrupted install is cleared away and done again', async () => {
  const interrupted = findInAnotherProcess();
  await waitUntil(() => existsSync(join(folder, 'installs')));
  process.kill(-interrupted.pid!, 'SIGKILL');
  await interrupted;

  writeFileSync(join(folder, 'go'), '');
  expect(readFileSync((await findInAnotherProcess()).stdout, 'utf8')).toContain('whole');
  expect(readdirSync(join(folder, 'cache/temporal.installs'))).toHaveLength(1);
});

test('a failed install says why, and what else to do', async () => {
  writeProgram('bin/micromamba', 'echo "no space left" >&2; exit 1');
  await expect(findTemporal(env)).rejects.toThrow(/BILLONCE_TEMPORAL_CLI[^]*no space left/);
});

test("Temporal's own download is unpacked from the archive that its service names", async () => {
  writeProgram('release/temporal', 'echo downloaded');
  await execa('tar', ['-czf', '../release.tgz', 'temporal'], { cwd: join(folder, 'release') });
  const server = createServer(({ url, headers }, response) => {
    const release = { archiveUrl: `http://${headers.host}/archive`, fileToExtract: 'temporal' };
    response.end(
      url === '/archive' ? readFileSync(join(folder, 'release.tgz')) : JSON.stringify(release),
    );
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const releases = `http://127.0.0.1:${(server.address() as AddressInfo).port}/cli/default`;
  await downloadTemporal(join(folder, 'out'), { PATH: process.env.PATH }, releases);
  expect((await execa(join(folder, 'out/temporal'))).stdout).toBe('downloaded');
});

test('existing data is opened by the major version of PostgreSQL that made it', async () => {
  for (const version of ['98', '99']) {
    writeProgram(`${version}/initdb`, '');
    writeProgram(`${version}/postgres`, `echo "postgres (PostgreSQL) ${version}.1"`);
  }
  env.PATH = `${folder}/99:${folder}/98`;
  expect(await findPostgres(env)).toBe(join(folder, '99'));
  expect(await findPostgres(env, '98')).toBe(join(folder, '98'));
  await expect(findPostgres(env, '97')).rejects.toThrow(/install postgresql[-@]97/);
});
