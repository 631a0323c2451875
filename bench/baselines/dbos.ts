// A DBOS workflow for each customer, started directly: a queue would only add writes and polling.
import { DBOS } from '@dbos-inc/dbos-sdk';
import pMap from 'p-map';
import { type Bill, job, steps, timeBilling } from './job.js';

const billCustomer = DBOS.registerWorkflow(
  async (bill: Bill) => {
    const paymentIntent = await DBOS.runStep(() => steps.reserve(bill), { name: 'reserve' });
    const status = await DBOS.runStep(() => steps.charge(bill, paymentIntent), { name: 'charge' });
    await DBOS.runStep(() => steps.confirm(bill, status), { name: 'confirm' });
  },
  { name: 'billCustomer' },
);

DBOS.setConfig({
  name: 'baseline',
  systemDatabaseUrl: job.databaseUrl,
  systemDatabasePoolSize: 20,
  enableOTLP: false,
  logLevel: 'warn',
});
await DBOS.launch();
await timeBilling((bills) =>
  pMap(bills, (bill) => DBOS.withNextWorkflowID(bill.key, () => billCustomer(bill)), {
    concurrency: job.width,
  }),
);
await DBOS.shutdown();
