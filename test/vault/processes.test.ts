import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { VaultClient } from '../../vault/client.js';
import { billonce } from '../support/cli.js';
import { waitUntil } from '../support/wait.js';
import {
  ADMIN_TOKEN,
  type Rig,
  STRIPE_KEY,
  UNPACED,
  WORKER_TOKEN,
  caller,
  startRig,
} from './rig.js';

const TEN_CHARGES = { lifetime_caps: { usd: 10_000 } };
const range = (count: number) => Array.from({ length: count }, (_, index) => index);

const settingsOf = (rig: Rig) => ({
  DATABASE_URL: rig.databaseUrl,
  STRIPE_SECRET_KEY: STRIPE_KEY,
  STRIPE_API_BASE: rig.stripeUrl,
  BILLONCE_VAULT_TOKEN: ADMIN_TOKEN,
  BILLONCE_VAULT_WORKER_TOKEN: WORKER_TOKEN,
  BILLONCE_STRIPE_RATE: String(UNPACED),
});

async function spawnVault(rig: Rig) {
  const child = billonce(['vault', '--port', '0'], settingsOf(rig));
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  let log = '';
  child.stderr?.on('data', (chunk) => (log += chunk));
  const url = await waitUntil(() => {
    if (child.exitCode !== null) throw new Error(log);
    return /"url":"(http[^"]+)"/.exec(log)?.[1];
  });
  return { url, child };
}

test('two processes, a cap that fits 10 charges, 200 at once: exactly 10 pass', async () => {
  const rig = await startRig();
  const vaults = await Promise.all([spawnVault(rig), spawnVault(rig)]);
  const { vault_key } = await rig.mint(TEN_CHARGES);
  const answers = await Promise.all(
    range(200).map((n) => caller(vaults[n % 2]!.url, vault_key).charge(`k${n}`, `cus_${n}`)),
  );
  expect(answers.filter(({ outcome }) => outcome === 'spend_cap_exceeded')).toHaveLength(190);
  expect(await rig.stripe.payments()).toHaveLength(10);
});

test('kill -9 never lets spend pass the cap, and its locks lapse', async () => {
  const rig = await startRig();
  const moments = {
    'once money is reserved': async (spent: () => Promise<number>) => (await spent()) > 0,
    'before Stripe has charged': () => rig.stripe.heldCount(),
    'after Stripe has charged': () => rig.stripe.heldCount(),
  };
  const faults = ['slow_reply', 'hold', 'hold_reply'] as const;
  const vaults = await Promise.all(faults.map(() => spawnVault(rig)));

  for (const [round, reached] of Object.values(moments).entries()) {
    const { url, child } = vaults[round]!;
    const key = await rig.mint(TEN_CHARGES);
    const charge = (through: string, n: number) =>
      caller(through, key.vault_key).charge(`${round}:${n}`, `cus_${n}`);
    await rig.stripe.addFault({ kind: faults[round]!, probability: 0.7, delayMs: 50 });
    const doomed = Promise.allSettled(range(30).map((n) => charge(url, n)));
    await waitUntil(() => reached(key.spent));
    child.kill('SIGKILL');
    await doomed;
    await rig.stripe.clearFaults();

    // New customers try for the room first, and then the old requests are sent again.
    await Promise.all(range(30).map((n) => charge(rig.vault.url, 30 + n)));
    await Promise.all(
      range(30).map((n) => waitUntil(async () => (await charge(rig.vault.url, n)).status !== 409)),
    );
    expect(await rig.stripe.payments()).toHaveLength(10 * (round + 1));
    expect(await key.spent()).toBe(10_000);
  }
});

test('after DELETE returns, neither process forwards a new request', async () => {
  const rig = await startRig();
  const vaults = await Promise.all([spawnVault(rig), spawnVault(rig)]);
  const key = await rig.mint({ daily_usd_cap: 10_000_000, allow_repeat_payments: true });
  let sent = 0;
  const load = range(20).map(async (n) => {
    const client = caller(vaults[n % 2]!.url, key.vault_key);
    for (;;) {
      const { outcome } = await client.charge(`k${sent++}`, `cus_${n}`);
      if (outcome !== 200 && outcome !== 'vault_busy') return outcome;
    }
  });
  await waitUntil(() => sent > 200);
  await new VaultClient(vaults[0].url, ADMIN_TOKEN).revokeKey(key.key_id);
  const atRevoke = (await rig.stripe.stats()).requests;

  expect(new Set(await Promise.all(load))).toEqual(new Set(['key_revoked']));
  expect((await rig.stripe.stats()).requests).toBe(atRevoke);
});

test('SIGTERM lets a charge in flight finish', async () => {
  const rig = await startRig();
  const { url, child } = await spawnVault(rig);
  await rig.stripe.addFault({ kind: 'hold_reply' });
  const answer = caller(url, (await rig.mint()).vault_key).charge('a', 'cus_0');
  await waitUntil(() => rig.stripe.heldCount());
  child.kill('SIGTERM');
  await waitUntil(() =>
    fetch(`${url}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  await rig.stripe.releaseHeld();
  expect((await answer).outcome).toBe(200);
  expect((await child).exitCode).toBe(0);
});

test('the vault does not start without a Stripe key', async () => {
  const { exitCode, stderr } = await billonce(['vault']);
  expect(exitCode).toBe(2);
  expect(stderr).toContain('STRIPE_SECRET_KEY');
});

test('billonce keys mints, lists, shows, audits and revokes', async () => {
  const rig = await startRig();
  const settings = { BILLONCE_VAULT_URL: rig.vault.url, BILLONCE_VAULT_TOKEN: ADMIN_TOKEN };
  const keys = (line: string) => billonce(['keys', ...line.split(' ')], settings);
  const minted = await keys(
    'mint --label shop --allow /v1/payment_intents --cap usd=15.50 jpy=500',
  );
  const client = caller(rig.vault.url, String(minted.stdout));
  expect((await client.charge('=1+1', 'cus_0')).outcome).toBe(200);
  await client.charge('again', 'cus_0');

  const [{ key_id }] = JSON.parse(String((await keys('list --json')).stdout)).keys;
  const [shown, audit, csv, mistake] = await Promise.all([
    keys(`show ${key_id}`),
    keys('audit --only duplicates'),
    keys('audit --csv'),
    keys('mint --label x --allow /v1/payouts'),
  ]);
  expect(shown.stdout).toMatch(/Lifetime caps +500 JPY, 15.50 USD\nSpent +10.00 USD/);
  expect(audit.stdout).toMatch(/shop .* cus_0 +10.00 USD +duplicate_payment/);
  expect(csv.stdout).toContain(",cus_0,1000,usd,'=1+1,allowed,false,200,req_");
  expect(mistake).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('cannot meter') });

  expect((await keys(`revoke ${key_id}`)).exitCode).toBe(0);
  expect((await client.charge('b', 'cus_1')).outcome).toBe('key_revoked');
});

test("curl works as the vault's page shows", async () => {
  const rig = await startRig();
  await rig.stripe.addCustomers([{ id: 'cus_ada' }]);
  const page = await readFile(new URL('../../docs/reference/vault.md', import.meta.url), 'utf8');
  const script = /## With curl\n.*?```sh\n(.*?)```/s.exec(page)?.[1] ?? '';
  const { stdout } = await execa('sh', ['-ec', script], {
    env: { BILLONCE_VAULT_URL: rig.vault.url, BILLONCE_VAULT_TOKEN: ADMIN_TOKEN, no_proxy: '*' },
  });
  const promised = [...script.matchAll(/# (\d{3})\b/g)].map(([, status]) => status);
  expect(promised).toEqual(['200', '200', '403', '429', '200', '401']);
  expect(stdout.split('\n')).toEqual(promised);
  expect(await rig.stripe.payments()).toMatchObject([{ customer: 'cus_ada', amount: 4999 }]);
});
