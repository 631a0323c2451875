import { findRun } from '../../core/ledger/runs.js';
import { workflowIdOf } from '../../workflows/messages.js';
import { auditBooks } from '../books.js';
import { type Bench, atMost, format, noted } from '../figure.js';
import { closedExecutions, longestOf } from '../histories.js';
import { Installation, RUN, UNPACED, until } from '../installation.js';
import { memoryMb } from '../usage.js';

const PAGE_SIZE = 20;
const HISTORY_LIMIT = 100;
const BILLS_BETWEEN_SIGNALS = 50;

/** A child for each customer, over many pages and continue-as-new turns, with signals throughout. */
export function turns({ sized, inLab, report }: Bench) {
  const bills = sized(400);
  const settings = { BILLONCE_PAGE_SIZE: String(PAGE_SIZE) };
  return inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate: UNPACED, settings });
    const { database, settings: given } = billonce.connections;
    const temporal = await billonce.connections.temporal();
    const taskQueue = given.BILLONCE_TASK_QUEUE;
    const handle = temporal.workflow.getHandle(workflowIdOf(taskQueue, RUN));
    const workerMb = () => memoryMb(lab.processes.get('worker').pid, 'VmRSS');

    await billonce.approve();
    await temporal.workflow.start('monthlyBilling', {
      workflowId: handle.workflowId,
      taskQueue,
      args: [{ ...RUN, historyLimit: HISTORY_LIMIT }],
    });
    // These are sent bare, as from the Temporal UI, so only the workflow can put them in the ledger.
    let sent = 0;
    const memory = [];
    for (let paid = BILLS_BETWEEN_SIGNALS; paid < bills * 0.85; paid += BILLS_BETWEEN_SIGNALS) {
      await billonce.untilPaid(paid);
      for (const command of ['pause', 'resume']) await handle.signal(command);
      sent += 2;
      memory.push(workerMb());
    }
    await until(async () => (await findRun(database, RUN)).finishedAt);
    memory.push(workerMb());

    await auditBooks(billonce.stripe, bills);
    const [{ heard }] = await billonce.query(
      `SELECT count(*) AS heard FROM billonce.run_events WHERE actor = 'a Temporal signal'`,
    );
    const executions = await closedExecutions(temporal);
    const ofType = (name: string) => executions.filter(({ type }) => type === name);
    const parents = ofType('monthlyBilling');
    const [halfway, last] = [memory[Math.floor(memory.length / 2)], memory.at(-1)];
    report(
      {
        measure: `${bills} bills, turning at ${HISTORY_LIMIT} events`,
        value: `${ofType('billPage').length} pages, ${parents.length} turns`,
      },
      noted('  longest history of a turn', longestOf(parents), ' events'),
      {
        measure: "  worker's memory halfway, and at the end",
        value: `${format(halfway)}, ${format(last)} MB`,
      },
      atMost(0, `  signals lost, of ${sent}`, sent - heard),
    );
  });
}
