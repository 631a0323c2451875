import { runBaseline } from '../baseline.js';
import { auditBooks } from '../books.js';
import { type Bench, atLeast, format, noted } from '../figure.js';
import { Installation, UNPACED } from '../installation.js';

/** Customers at once. Both baselines do better with this than with 50 or 200. */
const WIDTH = 750;

/** `--batched` with the rate limit lifted, against DBOS and Restate. */
export async function batched({ sized, inLab, report }: Bench) {
  const bills = sized(20_000);
  const ours = await inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate: UNPACED });
    const running = billonce.run('--batched');
    await billonce.untilPaid(1);
    const before = lab.cpu();
    await billonce.untilPaid(bills);
    const used = [...lab.cpu()].map(
      ([name, seconds]) =>
        `${name} ${format((1000 * (seconds - before.get(name))) / bills, '', 2)}`,
    );
    const { seconds } = await running;
    await auditBooks(billonce.stripe, bills);
    const rate = bills / (await billonce.collectingSeconds());
    report(
      noted(`billonce, ${format(bills)} bills`, rate, ' bills/s'),
      noted('  with planning and reconciling', bills / seconds, ' bills/s'),
      { measure: '  processor ms a bill', value: used.join(', ') },
    );
    return rate;
  });

  const dbos = await inLab((lab) => runBaseline(lab, 'dbos', { bills, width: WIDTH }));
  const restate = await inLab((lab) => runBaseline(lab, 'restate', { bills, width: WIDTH }));
  report(
    noted('DBOS', dbos, ' bills/s'),
    noted('Restate', restate, ' bills/s'),
    atLeast(2, 'billonce against the faster', ours / Math.max(dbos, restate), '×', 2),
  );
}
