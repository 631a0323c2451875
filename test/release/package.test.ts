import { copyFile, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startSimulator } from '../../simulator/server.js';
import { RUN } from '../support/billing.js';
import { root } from '../support/checkout.js';
import { inheritedEnvironment } from '../support/cli.js';

/** An app outside the checkout, with billonce as its one dependency. */
async function installApp(specifier) {
  const folder = await mkdtemp(join(tmpdir(), 'billonce-app-'));
  const simulator = await startSimulator();
  const env = {
    ...inheritedEnvironment(),
    BILLONCE_HOME: join(folder, 'home'),
    STRIPE_API_BASE: simulator.url,
    STRIPE_SECRET_KEY: 'sk_test_package',
  };
  const inApp = execa({ cwd: folder, env, extendEnv: false, preferLocal: true, localDir: folder });
  onTestFinished(async () => {
    await inApp({ reject: false })`billonce down`;
    await Promise.all([simulator.close(), rm(folder, { recursive: true })]);
  });
  await writeFile(join(folder, 'package.json'), '{"type": "module"}');
  // npm 12 installs from git only if it is told to.
  await writeFile(join(folder, '.npmrc'), 'allow-git=root\n');
  await execa({ cwd: folder })`npm install ${await specifier(folder)}`;
  await simulator.control.addCustomers(
    ['Alder', 'Birch', 'Cedar'].map((n) => ({ id: `cus_${n}` })),
  );
  await writeFile(join(folder, 'bills.csv'), 'customer,amount,currency\ncus_Cedar,12.50,eur\n');
  const paid = async () =>
    (await simulator.control.payments()).map((p) => `${p.customer} ${p.amount}`).sort();
  return { folder, inApp, paid };
}

async function tarball(folder) {
  await execa({ cwd: root })`npm pack --pack-destination ${folder}`;
  return `./${(await readdir(folder)).find((name) => name.endsWith('.tgz'))}`;
}

test.each([
  ['npm pack', tarball],
  ['a git URL', () => `git+file://${root}`],
])('installed from %s, the demo, a run and the library work', async (_, specifier) => {
  const { folder, inApp, paid } = await installApp(specifier);
  const installed = await readdir(join(folder, 'node_modules'));
  await copyFile(join(root, 'examples/bill-from-app.js'), join(folder, 'example.js'));

  const demo = await inApp`billonce demo --json`;
  await inApp`billonce run bills.csv --period ${RUN.period} --yes`;
  const first = await inApp`node example.js ${RUN.period}`;
  const second = await inApp`node example.js ${RUN.period}`;

  expect(installed.filter((name) => /^(typescript|tsx|vitest|eslint)$/.test(name))).toEqual([]);
  expect(JSON.parse(demo.stdout)).toMatchObject({ chargedTwice: 0, missed: 0 });
  expect([first.stdout, second.stdout]).toEqual(['2 to charge\n3 paid', '0 to charge\n3 paid']);
  expect(await paid()).toEqual(['cus_Alder 4999', 'cus_Birch 5500', 'cus_Cedar 1250']);

  // Its types need no other package's, and are no mere `any`.
  const program = `import { plan, signal } from 'billonce';
    export const bills: number = (await plan([], { period: '2027-01' })).toCharge.bills;
    // @ts-expect-error
    await signal({ period: '2027-01' }, 'stop');`;
  await writeFile(join(folder, 'typed.ts'), program);
  await inApp`${join(root, 'node_modules/.bin/tsc')} --strict --noEmit --module nodenext typed.ts`;
});
