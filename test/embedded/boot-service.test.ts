import { randomUUID } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { parseEnv } from 'node:util';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launchd } from '../../embedded/boot/launchd.js';
import { formatSettings } from '../../embedded/boot/settings-file.js';
import { findOnPath } from '../../embedded/programs/search.js';
import { startSimulator } from '../../simulator/server.js';
import { billonce } from '../support/cli.js';
import { temporalAddress } from '../support/temporal.js';
import { waitUntil } from '../support/wait.js';
import { createHome, exposedBy, isLive } from './test-home.js';

const STRIPE_KEY = 'sk_test_atBoot';
const home = createHome();
const account = join(home.parent, "Zoë's $HOME 100%");
const calls = join(home.parent, 'calls');
const environment = {
  ...home.env,
  HOME: account,
  XDG_CONFIG_HOME: '',
  PATH: `${home.parent}/bin:${process.env.PATH}`,
};
const called = () => (existsSync(calls) ? readFileSync(calls, 'utf8').trim().split('\n') : []);

/** Stands in for a service manager's program, so that no test installs a real service. */
function writeStandIn(name, script = '') {
  mkdirSync(join(home.parent, 'bin'), { recursive: true });
  const text = `#!/bin/sh\necho "${name} $*" >> '${calls}'\n${script}\n`;
  writeFileSync(join(home.parent, 'bin', name), text, { mode: 0o755 });
}

beforeAll(() => ['systemctl', 'loginctl', 'launchctl'].forEach((name) => writeStandIn(name)));
afterAll(() => home.remove());

describe.runIf(process.platform === 'linux')('under systemd', () => {
  const units = join(account, '.config/systemd/user');
  const saved = join(account, '.config/billonce');
  const unitFile = () => join(units, readdirSync(units)[0]);
  let simulator, settings, running;
  const service = (words, env = {}) => billonce(['service', ...words], { ...environment, ...env });

  /** Runs the unit's command as systemd would: with the unit's variables, and no others. */
  function boot() {
    const unit = readFileSync(unitFile(), 'utf8').replaceAll('%%', '%');
    const words = (key) =>
      unit
        .match(new RegExp(`^${key}=.*`, 'gm'))
        .join()
        .match(/"(\\.|[^"])*"/g)
        .map((word) => JSON.parse(word));
    const [program, ...args] = words('ExecStart').map((word) => word.replaceAll('$$', '$'));
    const env = Object.fromEntries(words('Environment').map((pair) => pair.split(/=(.*)/s, 2)));
    running = execa(program, args, { env, extendEnv: false, cwd: '/', reject: false });
    let said = '';
    running.stderr.on('data', (text) => (said += text));
    return waitUntil(
      () => said.includes('are up') || (running.exitCode !== null && expect.unreachable(said)),
    );
  }

  beforeAll(async () => {
    simulator = await startSimulator();
    settings = {
      STRIPE_SECRET_KEY: STRIPE_KEY,
      STRIPE_API_BASE: simulator.url,
      TEMPORAL_ADDRESS: temporalAddress(),
      BILLONCE_TASK_QUEUE: randomUUID(),
    };
  });
  afterAll(async () => {
    running?.kill();
    await Promise.all([running, simulator.close()]);
  });

  test('nothing is installed without a key, consent to save it, or a private file', async () => {
    const ownFile = join(home.parent, 'own.env');
    writeFileSync(ownFile, formatSettings(settings));
    chmodSync(ownFile, 0o644);
    for (const [words, env, reason] of [
      [['--yes'], {}, 'needs a Stripe key at boot'],
      [[], settings, 'Add --yes'],
      [['--settings', ownFile], {}, 'chmod 600'],
    ]) {
      const refused = { exitCode: 2, stderr: expect.stringContaining(reason) };
      expect(await service(['install', ...words], env)).toMatchObject(refused);
    }
    expect([called(), existsSync(account), home.services()]).toEqual([[], false, {}]);
  });

  test('a user who may not linger is told the command, and no key is saved', async () => {
    writeStandIn('loginctl', '[ "$1" = show-user ]');
    const { exitCode, stderr } = await service(['install', '--yes'], settings);
    expect(exitCode, stderr).toBe(2);
    expect(stderr).toContain('sudo loginctl enable-linger');
    expect([existsSync(units), existsSync(saved)]).toEqual([false, false]);
    writeStandIn('loginctl');
    rmSync(calls);
  });

  test('install hands the running services to a unit, whose command brings them up', async () => {
    const before = home.pids();
    const installing = service(['install', '--yes', '--json'], { ...settings, OTHER_SECRET: 'x' });
    await waitUntil(() => called().join().includes('restart') || installing.exitCode !== null);
    expect(before.filter(isLive)).toEqual([]);
    await boot();
    const { exitCode, stdout, stderr } = await installing;

    expect(exitCode, stderr).toBe(0);
    const { file, settingsFile } = JSON.parse(stdout);
    expect(called()).toEqual(
      expect.arrayContaining([
        `loginctl enable-linger ${userInfo().username}`,
        `systemctl --user enable ${basename(file)}`,
      ]),
    );
    expect(Object.keys(home.services())).toEqual([
      'database',
      'vault',
      'console',
      'worker',
      'supervisor',
    ]);
    expect(await exposedBy(home.pidOf('vault'))).toContain(STRIPE_KEY);
    expect(readFileSync(file, 'utf8') + (await exposedBy(running.pid))).not.toContain(STRIPE_KEY);
    expect(settingsFile.startsWith(saved)).toBe(true);
    expect(statSync(settingsFile).mode & 0o777).toBe(0o600);
    expect(parseEnv(readFileSync(settingsFile, 'utf8'))).toMatchObject(settings);
    expect(readFileSync(settingsFile, 'utf8')).not.toContain('OTHER_SECRET');
  });

  test.runIf(findOnPath('systemd-analyze', process.env))('systemd accepts the unit', async () => {
    const env = { XDG_RUNTIME_DIR: home.parent };
    const verify = await execa({ env, all: true })`systemd-analyze --user verify ${unitFile()}`;
    expect(verify.all).not.toContain(basename(unitFile()));
  });

  test('a supervisor that dies is replaced, and gets the key to restart the vault', async () => {
    await home.kill('supervisor');
    await home.untilReady('supervisor');
    await home.kill('vault');
    await home.untilReady('vault');
  });

  test('after down it ends with 0, so that systemd leaves it down', async () => {
    await billonce(['down'], home.env);
    expect((await running).exitCode).toBe(0);
    expect(home.services()).toEqual({});
  });

  test('at the next boot it starts again, and at shutdown stops every part', async () => {
    await boot();
    const pids = home.pids();
    running.kill('SIGTERM');
    expect((await running).exitCode).toBe(0);
    expect([pids.length, pids.filter(isLive)]).toEqual([5, []]);
  });

  test('uninstall removes the unit and the saved key, and keeps the ledger', async () => {
    const unit = basename(unitFile());
    expect(JSON.parse((await service(['uninstall', '--json'])).stdout).removed).toBe(true);
    expect(called()).toContain(`systemctl --user disable --now ${unit}`);
    expect([readdirSync(units), readdirSync(saved)]).toEqual([[], []]);
    expect(existsSync(join(home.path, 'database/data'))).toBe(true);
    expect((await service(['uninstall'])).stderr).toContain('No service is installed');
  });
});

test('under launchd, a well-formed agent is loaded, and unloaded', async () => {
  rmSync(calls, { force: true });
  // launchctl fails to unload what is not loaded.
  writeStandIn('launchctl', '[ "$1" != bootout ]');
  const manager = launchd(environment);
  const [command, variables] = [['/bin/node', 'R&D <1>'], { BILLONCE_HOME: home.path }];
  await manager.register({ name: 'billonce', command, variables, logFile: '/service.log' });
  await manager.start('billonce');

  const file = join(account, 'Library/LaunchAgents/billonce.plist');
  const toJson =
    'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';
  expect(JSON.parse((await execa({ inputFile: file })`python3 -c ${toJson}`).stdout)).toMatchObject(
    {
      Label: 'billonce',
      ProgramArguments: command,
      EnvironmentVariables: variables,
      RunAtLoad: true,
      KeepAlive: { SuccessfulExit: false },
    },
  );
  await manager.remove('billonce');
  const domain = `gui/${userInfo().uid}`;
  const unload = `launchctl bootout ${domain}/billonce`;
  expect(called()).toEqual([unload, `launchctl bootstrap ${domain} ${file}`, unload]);
  expect(existsSync(file)).toBe(false);
});

test('saved settings are read back as they were, whatever they hold', () => {
  const settings = { A: "it's #1 \\n", B: 'a "b" $c', C: '-----\nkey\n-----', D: "`'", E: '' };
  expect(parseEnv(formatSettings(settings))).toEqual(settings);
  expect(() => formatSettings({ F: '\'`"' })).toThrow('F has too many kinds of quotes');
});
