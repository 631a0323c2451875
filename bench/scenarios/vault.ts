import { randomUUID } from 'node:crypto';
import { Pool } from 'undici';
import { VaultClient } from '../../vault/client.js';
import { STRIPE_KEY, auditBooks, owedBy } from '../books.js';
import { type Bench, atLeast, atMost, noted, percentile } from '../figure.js';
import { UNPACED } from '../installation.js';

const WARM_UP_WRITES = 3000;
const CALLERS = 200;

/** What the vault adds to a metered write, beside the same request sent straight to the simulator. */
export function vault({ sized, inLab, report }: Bench) {
  const [writes, samples] = [sized(20_000), sized(2000)];
  const customers = 2 * (WARM_UP_WRITES + samples + writes);
  return inLab(async (lab) => {
    const [stripe, token] = [await lab.simulator(customers), randomUUID()];
    const vaultUrl = await lab.service('vault', {
      DATABASE_URL: await lab.postgres(),
      STRIPE_SECRET_KEY: STRIPE_KEY,
      STRIPE_API_BASE: stripe.url,
      BILLONCE_VAULT_TOKEN: token,
      BILLONCE_VAULT_WORKER_TOKEN: randomUUID(),
      BILLONCE_STRIPE_RATE: String(UNPACED),
    });
    const { vault_key } = await new VaultClient(vaultUrl, token).mintKey({
      label: 'benchmark',
      allowed_endpoints: ['/v1/payment_intents'],
      daily_usd_cap: 1e9,
    });

    let nextCustomer = 0;
    function payer(url: string, key: string) {
      const pool = new Pool(url);
      lab.defer(() => pool.destroy());
      return async function paymentsASecond(count: number, callers = CALLERS) {
        const [end, startedAtMs] = [nextCustomer + count, performance.now()];
        const caller = async () => {
          while (nextCustomer < end) await pay(pool, key, nextCustomer++);
        };
        await Promise.all(Array.from({ length: callers }, caller));
        return (1000 * count) / (performance.now() - startedAtMs);
      };
    }
    const [direct, metered] = [payer(stripe.url, STRIPE_KEY), payer(vaultUrl, vault_key)];
    for (const warmUp of [direct, metered]) await warmUp(WARM_UP_WRITES);

    // One payment at a time, in turns, so that both meet the same noise.
    const [directMs, meteredMs] = [[], []];
    while (directMs.length < samples) {
      directMs.push(1000 / (await direct(1, 1)));
      meteredMs.push(1000 / (await metered(1, 1)));
    }
    const addedMs = (share: number) => percentile(meteredMs, share) - percentile(directMs, share);
    report(
      atMost(1.5, 'Added to the median write', addedMs(0.5), ' ms', 2),
      noted('Added to the 99th percentile', addedMs(0.99), ' ms', 2),
      noted('Straight to the simulator', await direct(writes), ' writes/s'),
      atLeast(1500, 'Through the vault, on one key', await metered(writes), ' writes/s'),
    );
    await auditBooks(stripe.control, customers);
  });
}

async function pay(pool: Pool, key: string, customer: number) {
  const { statusCode, body } = await pool.request({
    method: 'POST',
    path: '/v1/payment_intents',
    headers: {
      authorization: `Bearer ${key}`,
      'content-type': 'application/x-www-form-urlencoded',
      'idempotency-key': `bill-${customer}`,
    },
    body:
      `amount=${owedBy(customer)}&currency=usd&customer=cus_${customer}` +
      '&confirm=true&payment_method=pm_card_visa&off_session=true',
  });
  const text = await body.text();
  if (statusCode !== 200) throw new Error(`${statusCode}: ${text}`);
}
