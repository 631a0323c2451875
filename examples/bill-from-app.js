// An app bills its own rows. Usage: node bill-from-app.js 2027-01
import { Refusal, plan, start, wait } from 'billonce';

/** Any iterable will do, such as a database cursor: the rows are never all in memory. */
async function* openInvoices(period) {
  yield { customer: 'cus_Alder', amount_minor: 4999, currency: 'usd', reference: `${period}-1` };
  yield { customer: 'cus_Birch', amount_minor: 5500, currency: 'jpy', reference: `${period}-2` };
}

const period = process.argv[2];
try {
  const planned = await plan(openInvoices(period), { period, guards: { expectCount: 2 } });
  console.log(`${planned.toCharge.bills} to charge`);

  const run = await start(planned.id, { batched: true });
  const { counts, personNeeded } = await wait(run);
  console.log(`${counts.paid ?? 0} paid`);
  if (personNeeded) process.exitCode = 3;
} catch (error) {
  if (!(error instanceof Refusal)) throw error;
  console.error([error.message, ...error.problems].join('\n'));
  process.exitCode = 2;
}
