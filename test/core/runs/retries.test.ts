import { describe, expect, test } from 'vitest';
import { RUN, billsFor, startBilling } from '../../support/billing.js';

const CONFIRM = 'payment_intents.confirm';

/** Notes each call of the three steps, and lets a test fail chosen ones. */
function observed(intervene = {}) {
  const calls = [];
  const decorate = (activities) => {
    const wrap =
      (name) =>
      async (...input) => {
        calls.push(name);
        const nth = calls.filter((called) => called === name).length;
        const work = () => activities[name](...input);
        return intervene[name] ? intervene[name](nth, work) : work();
      };
    return {
      ...activities,
      reserve: wrap('reserve'),
      charge: wrap('charge'),
      confirm: wrap('confirm'),
    };
  };
  return { calls, decorate };
}

async function confirmKeys(billing) {
  return (await billing.stripe.requests({ operation: CONFIRM })).map((sent) => sent.idempotencyKey);
}

describe('one charge, whichever layer retries', () => {
  test('the SDK, after a reply is lost', async () => {
    const { calls, decorate } = observed();
    const billing = await startBilling({ customers: 1, decorate });
    await billing.stripe.addFault({ kind: 'drop_reply', operation: CONFIRM });

    expect((await billing.run(billsFor(1))).counts).toEqual({ paid: 1 });

    await billing.expectCharged(billsFor(1));
    const [first, ...resends] = await confirmKeys(billing);
    expect(resends).toEqual([first]);
    expect(calls).toEqual(['reserve', 'charge', 'confirm']);
  });

  test('the activity, after every reply to its first try is lost', async () => {
    const { calls, decorate } = observed();
    const billing = await startBilling({ customers: 1, decorate });
    await billing.stripe.addFault({ kind: 'drop_reply', operation: CONFIRM, times: 2 });

    expect((await billing.run(billsFor(1))).counts).toEqual({ paid: 1 });

    await billing.expectCharged(billsFor(1));
    expect(calls).toEqual(['reserve', 'charge', 'charge', 'confirm']);
  });

  test('the workflow, after its child is terminated between the charge and the record', async () => {
    let terminated;
    const { calls, decorate } = observed({
      confirm: async (nth, work) => {
        if (nth > 1) return work();
        terminated = await billing.workflow(RUN, 'cus_0', 'attempt-1').terminate();
        return {};
      },
    });
    const billing = await startBilling({ customers: 1, decorate });

    expect((await billing.run(billsFor(1))).counts).toEqual({ paid: 1 });

    await billing.expectCharged(billsFor(1));
    expect(terminated).toBeDefined();
    expect(calls).toEqual(['reserve', 'charge', 'confirm', 'reserve', 'charge', 'confirm']);
  });

  test('the command, run again after Stripe has forgotten the keys', async () => {
    const billing = await startBilling({ customers: 3 });
    const run = ['run', await billing.csv(billsFor(3)), '--period', RUN.period, '--yes', '--json'];
    expect((await billing.cli(run)).exitCode).toBe(0);
    await billing.stripe.advanceClock(25 * 3600);

    const again = await billing.cli(run);

    expect(again.exitCode).toBe(0);
    expect(JSON.parse(again.stdout)).toMatchObject({
      period: RUN.period,
      counts: { paid: 3 },
      totals: { usd: { paid: 3003 } },
    });
    await billing.expectCharged(billsFor(3));
    expect(await confirmKeys(billing)).toHaveLength(3);
  });
});

test('a database fault after the charge retries confirm alone', async () => {
  const rename = (from, to) =>
    billing.database.query(`ALTER TABLE billonce.${from} RENAME TO ${to}`);
  const { calls, decorate } = observed({
    confirm: async (nth, work) => {
      if (nth === 1) await rename('bill_history', 'gone');
      if (nth === 3) await rename('gone', 'bill_history');
      return work();
    },
  });
  const billing = await startBilling({ customers: 1, decorate });

  expect((await billing.run(billsFor(1))).counts).toEqual({ paid: 1 });

  await billing.expectCharged(billsFor(1));
  expect(calls).toEqual(['reserve', 'charge', 'confirm', 'confirm', 'confirm']);
  expect(await confirmKeys(billing)).toHaveLength(1);
});

test('the same file submitted three times at once is charged once', async () => {
  const billing = await startBilling({ customers: 6 });
  await billing.startWorker();
  const run = ['run', await billing.csv(billsFor(6)), '--period', RUN.period, '--yes'];

  const results = await Promise.all([billing.cli(run), billing.cli(run), billing.cli(run)]);

  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
  await billing.expectCharged(billsFor(6));
});

test('claims that a killed worker left half done are resumed by another', async () => {
  const billing = await startBilling({ customers: 3, worker: false });
  const doomed = billing.spawnWorker();
  // Claimed with no id stored; committed but not yet seen by Stripe; charged but not recorded.
  await billing.stripe.addFault({
    kind: 'hold_reply',
    operation: 'payment_intents.create',
    customer: 'cus_0',
  });
  await billing.stripe.addFault({ kind: 'hold', operation: CONFIRM, customer: 'cus_1' });
  await billing.stripe.addFault({ kind: 'hold_reply', operation: CONFIRM, customer: 'cus_2' });
  await billing.start(billsFor(3));
  await billing.held(3);

  doomed.kill('SIGKILL');
  await doomed;
  await billing.stripe.releaseHeld();
  await billing.startWorker();

  expect((await billing.wait()).counts).toEqual({ paid: 3 });
  await billing.expectCharged(billsFor(3));
  expect(await billing.stripe.paymentIntents()).toHaveLength(3);
});

test('in a batch, only the bill that meets a fault gets a child', async () => {
  const billing = await startBilling({ customers: 60 });
  await billing.stripe.addFault({
    kind: 'html_error',
    operation: CONFIRM,
    customer: 'cus_7',
    times: 2,
  });

  expect((await billing.run(billsFor(60), { batched: true })).counts).toEqual({ paid: 60 });

  await billing.expectCharged(billsFor(60));
  const children = await billing.executions(`WorkflowType = 'billCustomer'`);
  expect(children.map(({ workflowId }) => workflowId.split(':')[3])).toEqual(['cus_7']);
});
