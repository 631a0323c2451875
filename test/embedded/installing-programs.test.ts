import { createHash } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  realpathSync,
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
import { tryLock } from '../../embedded/lock.js';
import { findPostgres } from '../../embedded/programs/postgres.js';
import { downloadTemporal, temporalArchive } from '../../embedded/programs/temporal-download.js';
import { findTemporal } from '../../embedded/programs/temporal.js';
import { buildPath } from '../support/build.js';
import { asRemote, startProxy } from '../support/proxy.js';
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
  const module = pathToFileURL(buildPath('embedded/programs/temporal.js'));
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

/** Stands in for Temporal's releases, with an archive whose program prints `downloaded`. */
async function serveRelease() {
  writeProgram('release/temporal', 'echo downloaded');
  await execa('tar', ['-czf', '../release.tgz', 'temporal'], { cwd: join(folder, 'release') });
  const archive = readFileSync(join(folder, 'release.tgz'));
  const server = createServer(({ url }, response) =>
    url === '/stored'
      ? response.end(archive)
      : response.writeHead(302, { location: '/stored' }).end(),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/temporal.tar.gz`,
    sha256: createHash('sha256').update(archive).digest('hex'),
  };
}

test("Temporal's own download is unpacked, and comes through the proxy", async () => {
  const [archive, proxy] = [await serveRelease(), await startProxy()];
  const environment = { PATH: process.env.PATH, http_proxy: proxy.url };
  await downloadTemporal(
    { ...archive, url: asRemote(archive.url) },
    join(folder, 'out'),
    environment,
  );
  expect((await execa(join(folder, 'out/temporal'))).stdout).toBe('downloaded');
  expect(proxy.tunnels).not.toEqual([]);
});

test('a download with another checksum is not even written', async () => {
  const archive = { ...(await serveRelease()), sha256: temporalArchive('linux', 'x64').sha256 };
  const download = downloadTemporal(archive, join(folder, 'out'), { PATH: process.env.PATH });
  await expect(download).rejects.toThrow('checksum');
  expect(existsSync(join(folder, 'out'))).toBe(false);
});

test('each supported system has an archive of one release, with its own checksum', () => {
  const archives = ['linux', 'darwin'].flatMap((system) =>
    ['x64', 'arm64'].map((processor) => temporalArchive(system, processor)),
  );
  for (const { url, sha256 } of archives) {
    expect(url).toMatch(/\/v([\d.]+)\/temporal_cli_\1_(linux|darwin)_(amd|arm)64\.tar\.gz$/);
    expect(sha256).toMatch(/^[0-9a-f]{64}$/);
  }
  expect(new Set(archives.map(({ sha256 }) => sha256)).size).toBe(4);
  expect(() => temporalArchive('linux', 'riscv64')).toThrow('no build');
});

test('existing data is opened by the major version of PostgreSQL that made it', async () => {
  for (const version of ['98', '99']) {
    writeProgram(`${version}/initdb`, '');
    writeProgram(`${version}/postgres`, `echo "postgres (PostgreSQL) ${version}.1"`);
  }
  env.PATH = `${folder}/99:${folder}/98`;
  expect(await findPostgres(env)).toBe(join(folder, '99'));
  expect(await findPostgres(env, '98')).toBe(join(folder, '98'));
  await expect(findPostgres(env, '97')).rejects.toThrow('made by PostgreSQL 97');
});

/** A keg of a version that no machine has, which `brew install` puts in place. */
function writeBrew() {
  writeProgram('bottle/bin/initdb', '');
  writeProgram('bottle/bin/postgres', 'echo "postgres (PostgreSQL) 97.1 (Homebrew)"');
  writeProgram(
    'bin/brew',
    `echo "$@$STRIPE_SECRET_KEY" >> "${folder}/calls"
     case $1 in install) cp -R "${folder}/bottle" "${folder}/$2";; --prefix) echo "${folder}/$2";; esac`,
  );
}

test('Homebrew installs PostgreSQL, once, even where conda fails', async () => {
  writeProgram('bin/micromamba', 'echo "no space left" >&2; exit 1');
  writeBrew();
  const programs = await findPostgres(env, '97');
  expect(realpathSync(programs)).toBe(realpathSync(join(folder, 'postgresql@97/bin')));
  expect(await findPostgres(env, '97')).toBe(programs);
  expect(readFileSync(join(folder, 'calls'), 'utf8')).toBe(
    'install postgresql@97\n--prefix postgresql@97\n',
  );
});

test.each([
  ['dnf', 'sudo dnf install postgresql97-server'],
  ['zypper', 'sudo zypper install postgresql97-server'],
  ['apt-get', 'sudo apt-get install postgresql-97'],
])('where nothing installs PostgreSQL, the command for %s is named', async (manager, command) => {
  rmSync(join(folder, 'bin/micromamba'));
  writeProgram(`bin/${manager}`, 'echo "no network" >&2; exit 1');
  await expect(findPostgres(env, '97')).rejects.toMatchObject({
    name: 'Refusal',
    message: expect.stringContaining(command),
    problems: manager === 'apt-get' ? [expect.stringContaining('no network')] : [],
  });
});
