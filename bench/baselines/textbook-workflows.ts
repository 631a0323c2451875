import { executeChild, proxyActivities } from '@temporalio/workflow';
import type { Bill, steps } from './job.js';

const { reserve, charge, confirm } = proxyActivities<typeof steps>({
  startToCloseTimeout: '5 minutes',
});

export async function billCustomer(bill: Bill) {
  const paymentIntent = await reserve(bill);
  await confirm(bill, await charge(bill, paymentIntent));
}

export async function monthlyBilling(bills: Bill[]) {
  await Promise.all(
    bills.map((bill) => executeChild(billCustomer, { workflowId: bill.key, args: [bill] })),
  );
}
