import { auditBooks } from '../books.js';
import { timeCommands } from '../commands.js';
import { type Bench, noted } from '../figure.js';
import { Installation, UNPACED } from '../installation.js';

const BILLS = 100;

/** Every command, on a small ledger. */
export function small({ inLab, report }: Bench) {
  return inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills: BILLS, rate: UNPACED });
    const { seconds } = await billonce.run('--batched');
    await auditBooks(billonce.stripe, BILLS);
    report(noted(`run of ${BILLS} bills, batched`, seconds, ' s', 2));
    report(...(await timeCommands(billonce)));
  });
}
