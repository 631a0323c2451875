import { existsSync } from 'node:fs';
import { mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { announce } from '../announce.js';
import { type Apt, unpackPackages } from './apt.js';
import { installOnce } from './cache.js';
import { condaCreate, findConda, runInstaller } from './installer.js';
import { findOnPath } from './search.js';

/** Homebrew has no formula without a version. */
const HOMEBREW_VERSION = '17';

interface Job {
  /** The package manager's program. */
  manager: string;
  /** To be given a `bin` that holds PostgreSQL's programs. */
  folder: string;
  majorVersion: string | undefined;
  environment: Environment;
}

/** Installers that need no root, in the order in which they are tried. */
const SOURCES = [
  { name: 'conda-forge', find: findConda, install: fromConda },
  { name: "the system's packages", find: onPath('apt-get'), install: fromApt },
  { name: 'Homebrew', find: onPath('brew'), install: fromHomebrew },
];

/** What to type where billonce cannot install, by the system's package manager. */
const COMMANDS: Record<string, (majorVersion?: string) => string> = {
  'apt-get': (version) => `sudo apt-get install postgresql${version ? `-${version}` : ''}`,
  dnf: (version = '') => `sudo dnf install postgresql${version}-server`,
  yum: (version = '') => `sudo yum install postgresql${version}-server`,
  zypper: (version = '') => `sudo zypper install postgresql${version}-server`,
  pacman: () => 'sudo pacman -S postgresql',
  brew: (version = HOMEBREW_VERSION) => `brew install postgresql@${version}`,
};

/** Installs into the cache under `cacheName`, and gives the folder that holds the programs. */
export async function installPostgres(
  cacheName: string,
  environment: Environment,
  majorVersion?: string,
): Promise<string> {
  const failures: string[] = [];
  for (const { name, find, install } of SOURCES) {
    const manager = find(environment);
    if (manager === undefined) continue;
    try {
      const installed = await installOnce(cacheName, environment, async (folder) => {
        announce(`Installing PostgreSQL from ${name} into ${folder}`);
        await install({ manager, folder, majorVersion, environment });
        await runInstaller(join(folder, 'bin/postgres'), ['--version'], environment);
      });
      return join(installed, 'bin');
    } catch (error) {
      failures.push(`From ${name}: ${messageOf(error)}`);
    }
  }
  const lack =
    majorVersion === undefined
      ? 'PostgreSQL is not installed. Set DATABASE_URL, or install it'
      : `The embedded database was made by PostgreSQL ${majorVersion}, which is no longer here. Install it`;
  throw new Refusal(`${lack} ${howToInstall(environment, majorVersion)}`, failures);
}

function howToInstall(environment: Environment, majorVersion?: string): string {
  const known = Object.entries(COMMANDS).find(([manager]) => findOnPath(manager, environment));
  if (known !== undefined) return `with: ${known[1](majorVersion)}`;
  return process.platform === 'darwin'
    ? `with Homebrew (https://brew.sh): brew install postgresql@${majorVersion ?? HOMEBREW_VERSION}`
    : "with your system's package manager, and put its programs on PATH.";
}

function onPath(program: string): (environment: Environment) => string | undefined {
  return (environment) => findOnPath(program, environment);
}

async function fromConda({ manager, folder, majorVersion, environment }: Job): Promise<void> {
  const wanted = majorVersion === undefined ? 'postgresql' : `postgresql=${majorVersion}`;
  if (!(await condaCreate(manager, join(folder, 'conda'), [wanted], environment))) {
    throw new Error(`it has no ${wanted} for this system.`);
  }
  await symlink('conda/bin', join(folder, 'bin'));
}

async function fromHomebrew({ manager, folder, majorVersion, environment }: Job): Promise<void> {
  const formula = `postgresql@${majorVersion ?? HOMEBREW_VERSION}`;
  await runInstaller(manager, ['install', formula], environment);
  const prefix = await runInstaller(manager, ['--prefix', formula], environment);
  await symlink(join(prefix, 'bin'), join(folder, 'bin'));
}

async function fromApt({ folder, majorVersion, environment }: Job): Promise<void> {
  const root = join(folder, 'root');
  await unpackPackages(root, environment, (apt) => serverPackages(apt, majorVersion));
  const [version = ''] = await readdir(join(root, 'usr/lib/postgresql'));
  const programs = join(root, 'usr/lib/postgresql', version, 'bin');

  // The libraries are not where the system looks, so each program is run through a script.
  const libraries = quoted((await libraryFolders(root)).join(':'));
  await mkdir(join(folder, 'bin'));
  for (const name of await readdir(programs)) {
    const script = `export LD_LIBRARY_PATH=${libraries}\nexec ${quoted(join(programs, name))} "$@"`;
    await writeFile(join(folder, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
}

/** The server, its client programs, and the libraries that they need and this system lacks. */
async function serverPackages(apt: Apt, majorVersion?: string): Promise<string[]> {
  const version =
    majorVersion ?? /postgresql-(\d+)/.exec(await apt('apt-cache', ['depends', 'postgresql']))?.[1];
  if (version === undefined) throw new Error('apt knows no postgresql.');
  const own = [`postgresql-${version}`, `postgresql-client-${version}`];
  const plan = await apt('apt-get', ['install', '--simulate', '--no-install-recommends', ...own]);
  // A bracket after the name marks an upgrade of a library that the system already has.
  const lacking = plan.match(/(?<=^Inst )lib\S+(?= \()/gm) ?? [];
  return [...own, ...lacking];
}

/** Debian keeps libraries in a folder named for the processor, such as `x86_64-linux-gnu`. */
async function libraryFolders(root: string): Promise<string[]> {
  const folders: string[] = [];
  for (const parent of [join(root, 'usr/lib'), join(root, 'lib')].filter(existsSync)) {
    const names = (await readdir(parent)).filter((name) => name.includes('-linux-'));
    folders.push(...names.map((name) => join(parent, name)));
  }
  return folders;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
