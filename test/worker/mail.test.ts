import { expect, onTestFinished, test } from 'vitest';
import { show } from '../../core/index.js';
import { billsFor, startBilling } from '../support/billing.js';
import { startMailbox } from '../support/mailbox.js';
import { waitUntil } from '../support/wait.js';

test('a message on its way as its worker is killed is shown, and not sent again', async () => {
  const mailbox = await startMailbox();
  onTestFinished(mailbox.close);
  const customers = [{ id: 'cus_0', email: 'ada@example.com', paymentMethod: null }];
  const billing = await startBilling({ customers, env: mailbox.environment, worker: false });
  const { environment } = billing;
  const queued = (condition) => billing.query(`SELECT FROM billonce.mail_queue WHERE ${condition}`);

  const worker = billing.spawnWorker();
  mailbox.onMessage = async () => void (worker.kill('SIGKILL'), await worker);
  await waitUntil(async () => (await billing.query('SELECT FROM billonce.workers')).length > 0);
  await billing.start(billsFor(1));
  await waitUntil(() => mailbox.messages.length > 0);

  // Ends the dead worker's lease.
  await billing.query('UPDATE billonce.mail_queue SET due_at = now()');
  await billing.startWorker();
  await waitUntil(async () => (await queued("due_at > now() + interval '1 hour'")).length > 0);
  expect(mailbox.messages).toHaveLength(1);
  const [{ timeline }] = (await show('cus_0', { environment })).items;
  expect(timeline.at(-1)).toMatchObject({ kind: 'message', status: 'unknown', hasLink: true });
});
