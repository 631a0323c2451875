import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { billonce } from '../../support/cli.js';
import { startInstallation } from '../../support/installation.js';
import { RUN } from '../../support/services.js';
import { ENTER, atTerminal } from '../../support/terminal.js';

const BILLS = 'customer,amount,reference,status\ncus_0,12.00,A-1,open\ncus_1,34.00,A-2,dormant\n';
const PLAN = ['plan', 'bills.csv', '--period', RUN.period];

test('asks at a terminal, plans by the answers, and saves them for next time', async () => {
  const { environment, folder } = await startInstallation({ customers: 2 });
  await writeFile(join(folder, 'bills.csv'), BILLS);
  await writeFile(join(folder, 'taken.json'), 'mine');
  const terminal = atTerminal(`billonce ${PLAN.join(' ')} --currency usd`, environment, folder);
  await terminal.choose(/Leave it out/);
  await terminal.type(/name a layout file/, `taken${ENTER}`);
  await terminal.type(/That file exists/, `-2${ENTER}`);
  const { exitCode, text } = await terminal.ended();
  expect(text).toMatch(/"dormant"[^]*--layout taken-2\.json[^]*12\.00 USD/);
  expect([exitCode, await readFile(join(folder, 'taken.json'), 'utf8')]).toEqual([0, 'mine']);

  const flags = ['--currency', 'usd', '--layout', 'taken-2.json'];
  const again = await billonce([...PLAN, ...flags], environment, { cwd: folder });
  expect([again.exitCode, again.stdout]).toEqual([0, expect.stringContaining('12.00 USD')]);
});

test.each([
  ['with --yes', 'billonce run bills.csv --yes'],
  ['of standard input', 'cat bills.csv | billonce plan -'],
  ['of a named pipe', 'mkfifo pipe; cat bills.csv > pipe & billonce plan pipe'],
  ['with no terminal', 'billonce plan bills.csv < /dev/null'],
])('asks nothing %s, and gives the options', async (_, command) => {
  const { environment, folder } = await startInstallation({ customers: 2 });
  await writeFile(join(folder, 'bills.csv'), BILLS);
  const line = `${command} --period ${RUN.period} --currency usd`;
  const { exitCode, text } = await atTerminal(line, environment, folder).ended();
  expect(text).toMatch(/"dormant"[^]*--layout[^]*saves the answers as a layout file/);
  expect(exitCode).toBe(2);
});

const thisMonth = new Date().toISOString().slice(0, 7);

test.each([
  `run ${thisMonth}.csv --period ${thisMonth}`,
  'schedule create {period}.csv --day 1 --time 00:00 --time-zone UTC --advance',
])(
  'asks before any service starts, with inert samples, and Enter answers nothing: %s',
  async (command) => {
    const folder = await mkdtemp(join(tmpdir(), 'billonce-asking-'));
    onTestFinished(() => rm(folder, { recursive: true }));
    await writeFile(
      join(folder, `${thisMonth}.csv`),
      BILLS.replace('dormant', 'dor\x1b]0;x\x07mant'),
    );
    const home = join(folder, 'home');
    const terminal = atTerminal(
      `billonce ${command} --currency usd`,
      { BILLONCE_HOME: home },
      folder,
    );
    await terminal.type(/I do not know/, ENTER);
    const { exitCode, raw, text } = await terminal.ended();
    expect([exitCode, existsSync(home)]).toEqual([2, false]);
    expect(text).toMatch(/mant[^]*unanswered/);
    expect(raw).not.toContain('\x1b]');
  },
);
