import { createHash, randomUUID } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { type Rig, STRIPE_KEY, sdk, startRig } from './rig.js';

type Charge = (customer: string, idempotencyKey: string) => Promise<unknown>;
type Stripe = ReturnType<typeof sdk>;

const CUSTOMERS = ['cus_0', 'cus_1', 'cus_2'];
const terms = (customer: string) => ({ amount: 4999, currency: 'usd', customer });
const confirmation = { payment_method: 'pm_card_visa', off_session: true };

const styles: Record<string, (stripe: Stripe) => Charge> = {
  'a charge': (stripe) => (customer, idempotencyKey) =>
    stripe.charges.create({ ...terms(customer), source: 'tok_visa' }, { idempotencyKey }),
  'a one-step PaymentIntent': (stripe) => (customer, idempotencyKey) =>
    stripe.paymentIntents.create(
      { ...terms(customer), ...confirmation, confirm: true },
      { idempotencyKey },
    ),
  'a two-step PaymentIntent': (stripe) => async (customer, key) => {
    const { id } = await stripe.paymentIntents.create(terms(customer), { idempotencyKey: key });
    return stripe.paymentIntents.confirm(id, confirmation, { idempotencyKey: `${key}:confirm` });
  },
};

async function twice(work: (attempt: number) => Promise<unknown>) {
  await work(1).catch(() => work(2).catch(() => undefined));
}

function databaseThatFailsOnce() {
  let failed = false;
  return () => {
    if (failed) return;
    failed = true;
    throw new Error('The connection to the database was lost');
  };
}

/** Each owes every customer one charge, and has a bug that real billing code has had. */
const clients: Record<string, (charge: Charge, rig: Rig) => Promise<void>> = {
  async 'a fresh random key per retry'(charge, { stripe }) {
    for (const operation of ['charges.create', 'payment_intents.confirm']) {
      await stripe.addFault({ kind: 'error_after', operation, customer: 'cus_1' });
    }
    await stripe.addFault({ kind: 'error_after', customer: 'cus_2' });
    for (const customer of CUSTOMERS) await twice(() => charge(customer, randomUUID()));
  },

  async 'a retry around the charge and the database write together'(charge) {
    const save = databaseThatFailsOnce();
    for (const customer of CUSTOMERS) {
      await twice((attempt) => charge(customer, `${customer}:try-${attempt}`).then(save));
    }
  },

  async 'a whole batch retried after its save fails'(charge) {
    const saveBatch = databaseThatFailsOnce();
    await twice(async () => {
      const batch = randomUUID();
      await Promise.all(CUSTOMERS.map((customer) => charge(customer, `${batch}:${customer}`)));
      saveBatch();
    });
  },

  async 'a conflict guard keyed on a random id'(charge, { database }) {
    await database.query('CREATE TABLE app_invoices (id uuid PRIMARY KEY, customer text)');
    for (const customer of [...CUSTOMERS, ...CUSTOMERS]) {
      const id = randomUUID();
      const { rowCount } = await database.query(
        'INSERT INTO app_invoices VALUES ($1, $2) ON CONFLICT DO NOTHING',
        [id, customer],
      );
      if (rowCount === 1) await charge(customer, id).catch(() => undefined);
    }
  },

  async 'two callers that both check, then charge'(charge) {
    const paid = new Set<string>();
    const collect = async (caller: string, customer: string) => {
      if (paid.has(customer)) return;
      await charge(customer, `${caller}:${customer}`);
      paid.add(customer);
    };
    await Promise.allSettled(CUSTOMERS.flatMap((one) => [collect('a', one), collect('b', one)]));
  },

  async 'a retry 25 hours later'(charge, rig) {
    const keyFor = (customer: string) => createHash('sha256').update(customer).digest('hex');
    const run = () => Promise.allSettled(CUSTOMERS.map((one) => charge(one, keyFor(one))));
    await run();
    await rig.passHours(25);
    await run();
  },
};

const charged = async (rig: Rig) => (await rig.stripe.payments()).map((p) => p.customer).sort();

describe.each(Object.entries(styles))('paying with %s', (_style, chargeWith) => {
  test.each(Object.entries(clients))(
    '%s charges twice, but not through the vault',
    async (_, run) => {
      const bare = await startRig();
      await run(chargeWith(sdk(bare.stripeUrl, STRIPE_KEY)), bare);
      const chargedBare = await charged(bare);
      expect(chargedBare.length).toBeGreaterThan(new Set(chargedBare).size);

      const guarded = await startRig();
      await run(chargeWith(sdk(guarded.vault.url, (await guarded.mint()).vault_key)), guarded);
      expect(await charged(guarded)).toEqual(CUSTOMERS);
    },
  );

  test('one key for every customer is a loud error, and holds no money', async () => {
    const rig = await startRig();
    const key = await rig.mint();
    const charge = chargeWith(sdk(rig.vault.url, key.vault_key));
    await charge('cus_0', 'january');
    await expect(charge('cus_1', 'january')).rejects.toMatchObject({
      type: 'StripeIdempotencyError',
    });
    expect(await key.spent()).toBe(4999);
    await charge('cus_1', 'january:cus_1');
    expect(await charged(rig)).toEqual(['cus_0', 'cus_1']);
  });
});

test("refusals reach the SDK's user as a readable error, and are not retried", async () => {
  const rig = await startRig();
  const key = await rig.mint({ daily_usd_cap: 60 });
  const stripe = sdk(rig.vault.url, key.vault_key, 2);
  const charge = styles['a one-step PaymentIntent']!(stripe);
  await charge('cus_0', 'first');

  await expect(charge('cus_0', 'second')).rejects.toMatchObject({
    type: 'StripePermissionError',
    code: 'duplicate_payment',
    message: expect.stringContaining('already been made'),
  });
  await expect(charge('cus_1', 'third')).rejects.toThrow(/spend cap.*daily spend is 4999 of 6000/);
  await expect(stripe.paymentIntents.create(terms('cus_2'))).rejects.toMatchObject({
    code: 'idempotency_key_required',
    message: expect.stringContaining('SDK makes up'),
  });
  expect((await rig.admin.listAudit({ limit: 100 })).data).toHaveLength(4);
});
