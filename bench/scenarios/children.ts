import { Client, Connection } from '@temporalio/client';
import { runBaseline } from '../baseline.js';
import { auditBooks } from '../books.js';
import { type Bench, atLeast, atMost, noted } from '../figure.js';
import { closedExecutions, transitionsIn } from '../histories.js';
import { Installation, UNPACED } from '../installation.js';

/** A child for each customer, against the textbook design. */
export async function children({ sized, inLab, report }: Bench) {
  const bills = sized(200);
  const ours = await inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate: UNPACED });
    await billonce.run();
    await auditBooks(billonce.stripe, bills);
    const executions = await closedExecutions(await billonce.connections.temporal());
    const rate = bills / (await billonce.collectingSeconds());
    report(
      noted(`billonce, ${bills} bills`, rate, ' bills/s', 2),
      atMost(7.5, '  state transitions a bill', transitionsIn(executions) / bills, '', 2),
    );
    return rate;
  });

  await inLab(async (lab) => {
    const address = await lab.temporal();
    const rate = await runBaseline(lab, 'textbook', {
      bills,
      width: 400,
      temporalAddress: address,
    });
    const connection = await Connection.connect({ address });
    lab.defer(() => connection.close());
    const executions = await closedExecutions(new Client({ connection }));
    report(
      noted('Textbook', rate, ' bills/s', 2),
      noted('  state transitions a bill', transitionsIn(executions) / bills, '', 2),
      atLeast(2.5, 'billonce against the textbook', ours / rate, '×', 2),
    );
  });
}
