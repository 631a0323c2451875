import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { machine } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { installOnce } from '../../embedded/programs/cache.js';
import { runInstaller } from '../../embedded/programs/installer.js';
import { findOnPath, isProgram } from '../../embedded/programs/search.js';

const ON_A_MAC = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
const args = ['--disable-gpu', '--disable-quic'];

/** The machine's Chromium or Chrome, or else Debian's, unpacked into billonce's cache. */
export async function launchBrowser() {
  const own = ['chromium', 'chromium-browser', 'google-chrome']
    .map((name) => findOnPath(name, process.env))
    .concat(isProgram(ON_A_MAC) ? ON_A_MAC : undefined)
    .find(Boolean);
  if (own) return chromium.launch({ executablePath: own, args });

  const root = await installOnce('chromium', process.env, unpackChromium);
  const system = `${machine()}-linux-gnu`;
  const libraries = [`lib/${system}`, `usr/lib/${system}`, `usr/lib/${system}/pulseaudio`];
  return chromium.launch({
    executablePath: join(root, 'usr/lib/chromium/chromium'),
    args,
    env: {
      ...process.env,
      LD_LIBRARY_PATH: libraries.map((folder) => join(root, folder)).join(':'),
      FONTCONFIG_FILE: join(root, 'fonts.conf'),
    },
  });
}

/** With whatever libraries the machine lacks. It needs no root, and changes nothing elsewhere. */
async function unpackChromium(root) {
  if (!findOnPath('apt-get', process.env)) {
    throw new Error('These tests need a browser. Put chromium or google-chrome on PATH.');
  }
  const apt = join(root, 'apt');
  await mkdir(join(apt, 'lists/partial'), { recursive: true });
  await mkdir(join(apt, 'archives/partial'), { recursive: true });
  const options = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=1'];
  const aptGet = (...words) =>
    runInstaller(
      'apt-get',
      [...options.flatMap((option) => ['-o', option]), ...words],
      process.env,
    );
  await aptGet('update');
  await aptGet('install', '--download-only', '--yes', '--no-install-recommends', 'chromium');
  for (const file of await readdir(join(apt, 'archives'))) {
    if (!file.endsWith('.deb')) continue;
    await runInstaller('dpkg', ['-x', join(apt, 'archives', file), root], process.env);
  }
  await rm(apt, { recursive: true });
  const fonts = `<dir>/usr/share/fonts</dir><dir>${root}/usr/share/fonts</dir>`;
  await writeFile(join(root, 'fonts.conf'), `<fontconfig>${fonts}</fontconfig>\n`);
}
