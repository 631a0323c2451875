import { setTimeout as sleep } from 'node:timers/promises';
import { signal } from '../../embedded/server-process.js';
import { auditBooks, auditPayments } from '../books.js';
import { type Bench, atMost, format, noted } from '../figure.js';
import { Installation, RUN, UNPACED } from '../installation.js';

const RATE = 250;
/** A second with this share of the rate in it is one at full rate. */
const FULL = 0.95;
/** Long enough for a charge that should not have left to show. */
const AFTERMATH_MS = 5000;

/** `revoke` under full load, and a worker killed at full rate. */
export async function stops(bench: Bench) {
  await revoke(bench, RATE, `at ${RATE} a second`);
  await revoke(bench, UNPACED, 'with every core busy');
  await failOver(bench);
}

function revoke({ sized, inLab, report }: Bench, rate: number, title: string) {
  const bills = sized(10_000);
  return inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate });
    const running = billonce.run('--batched');
    await billonce.untilPaid(Math.ceil(bills * 0.4));
    const typedAtMs = Date.now();
    const { seconds } = await billonce.command('revoke', RUN.period);
    const returnedAtMs = Date.now();
    await Promise.all([running, sleep(AFTERMATH_MS)]);
    const arrivalsMs = await auditPayments(billonce.stripe, bills);
    const late = arrivalsMs.filter((atMs) => atMs >= returnedAtMs).length;
    report(
      atMost(1, `revoke ${title}, whole process`, seconds, ' s', 2),
      noted('  from its start to the last charge', (arrivalsMs.at(-1) - typedAtMs) / 1000, ' s', 2),
      atMost(0, '  charges afterwards', late),
    );
  });
}

function failOver({ sized, inLab, report }: Bench) {
  const bills = sized(RATE * 60);
  return inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills, rate: RATE, pairs: 2 });
    const running = billonce.run('--batched');
    await billonce.untilPaid(Math.ceil(bills / 8));
    const before = lab.cpu();
    await billonce.untilPaid(Math.ceil(bills / 4));
    const work = (name: string) => lab.cpu().get(name) - before.get(name);
    signal(lab.processes.get(work('worker') > work('worker 2') ? 'worker' : 'worker 2'), 'SIGKILL');
    const killedAtMs = Date.now();
    await running;

    const arrivalsMs = await auditBooks(billonce.stripe, bills);
    // The killed worker's last bills may end the run at a trickle.
    const endMs = arrivalsMs[Math.floor(bills * 0.9)];
    let recoveredAfter = 0;
    for (let second = 1; killedAtMs + second * 1000 < endMs; second++) {
      const isWithin = (atMs: number) => Math.ceil((atMs - killedAtMs) / 1000) === second;
      if (arrivalsMs.filter(isWithin).length < RATE * FULL) recoveredAfter = second;
    }
    report(
      atMost(15, `The busier of two workers killed, at ${RATE} a second`, recoveredAfter, ' s'),
      { measure: '  two workers and two vaults', value: `${format(bills)} paid once` },
    );
  });
}
