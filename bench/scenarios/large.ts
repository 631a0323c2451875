import { join } from 'node:path';
import { auditBooks, perSecond } from '../books.js';
import { timeCommands } from '../commands.js';
import { type Bench, atMost, format, noted } from '../figure.js';
import { closedExecutions, longestOf } from '../histories.js';
import { Installation, RUN, UNPACED } from '../installation.js';
import { memoryMb } from '../usage.js';

const MOST_MB = 500;
const MOST_KB_A_BILL = 3;
const TABLES_SHOWN = 12;

/** A million bills against 100,000, batched, and then every command on a ledger of three million. */
export async function large(bench: Bench) {
  const { sized, inLab, report } = bench;
  const [few, many] = [sized(100_000), sized(1_000_000)];
  const small = await inLab(async (lab) =>
    measure(bench, await Installation.start(lab, { bills: few, rate: UNPACED }), few),
  );
  await inLab(async (lab) => {
    const billonce = await Installation.start(lab, { bills: many, rate: UNPACED });
    const big = await measure(bench, billonce, many);
    for (const [name, secondsABill] of big) {
      const change = 100 * (secondsABill / small.get(name) - 1);
      const figure = [`Time a bill, large against small: ${name}`, change, '%'] as const;
      report(name === 'collecting' ? atMost(15, ...figure) : noted(...figure));
    }
    await addEarlierMonths(billonce, 2);
    report({ measure: 'On a ledger of', value: format(3 * many, ' bills') });
    report(...(await timeCommands(billonce)));
  });
}

async function measure({ report }: Bench, billonce: Installation, bills: number) {
  const secondsABill = new Map<string, number>();
  async function timed(name: string, running: ReturnType<Installation['command']>) {
    const { seconds, peakMb, stdout } = await running;
    secondsABill.set(name, seconds / bills);
    report(atMost(MOST_MB, `  ${name}: ${format(seconds, ' s', 1)}`, peakMb, ' MB'));
    return stdout;
  }

  report({ measure: format(bills, ' bills'), value: '' });
  const { lab, file } = billonce;
  const plan = await timed(
    'plan',
    billonce.command('plan', file, '--period', RUN.period, '--json'),
  );
  const flags = ['--plan', JSON.parse(plan).planId, '--yes', '--batched'];
  await timed('run --plan', billonce.command('run', ...flags));
  const arrivalsMs = await auditBooks(billonce.stripe, bills);
  const seconds = await billonce.collectingSeconds();
  secondsABill.set('collecting', seconds / bills);
  const tenth = Math.floor(bills / 10);
  const { requests } = await billonce.stripe.stats();
  report(
    noted('  collecting', bills / seconds, ' bills/s'),
    noted('    its first tenth', perSecond(arrivalsMs.slice(0, tenth)), ' bills/s'),
    noted('    its last tenth', perSecond(arrivalsMs.slice(-tenth)), ' bills/s'),
    atMost(2.05, '  Stripe calls a bill', requests / bills, '', 3),
  );

  for (const kind of ['csv', 'json', 'html']) {
    const out = join(lab.folder, `report.${kind}`);
    await timed(`report as ${kind}`, billonce.command('report', RUN.period, '--out', out));
  }
  await billonce.passAnHour();
  await timed('reconcile', billonce.command('reconcile', RUN.period));
  for (const name of ['worker', 'vault']) {
    report(atMost(MOST_MB, `  the ${name}`, memoryMb(lab.processes.get(name).pid), ' MB'));
  }
  report(...(await diskFigures(billonce, bills)));
  const executions = await closedExecutions(await billonce.connections.temporal());
  report(atMost(5000, '  longest history', longestOf(executions), ' events'));
  return secondsABill;
}

/** The whole database as the run left it, with dead rows, and then its largest tables with their indexes. */
async function diskFigures(billonce: Installation, bills: number) {
  const kilobytes = (bytes: number) => bytes / bills / 1000;
  const [whole] = await billonce.query('SELECT pg_database_size(current_database()) AS bytes');
  const tables = await billonce.query(
    `SELECT schemaname || '.' || relname AS name, pg_total_relation_size(relid) AS bytes
     FROM pg_stat_user_tables ORDER BY bytes DESC LIMIT $1`,
    [TABLES_SHOWN],
  );
  return [
    atMost(MOST_KB_A_BILL, '  ledger and vault on disk, a bill', kilobytes(whole.bytes), ' kB', 1),
    ...tables.map(({ name, bytes }) => noted(`    ${name}`, kilobytes(bytes), ' kB', 2)),
  ];
}

/** Copies the run's bills into earlier periods, since billing them would take as long again. */
async function addEarlierMonths(billonce: Installation, months: number) {
  for (let month = 1; month <= months; month++) {
    const copy = (table: string, changes: string, where: string) =>
      billonce.query(
        `INSERT INTO billonce.${table} OVERRIDING SYSTEM VALUE
         SELECT (copied).* FROM billonce.${table} AS original,
           jsonb_populate_record(original, jsonb_build_object(${changes})) AS copied
         WHERE ${where}`,
      );
    const id = 1000 + month;
    await copy('runs', `'id', ${id}, 'period', '2020-0${month}'`, 'original.id = 1');
    await copy(
      'bills',
      `'run_id', ${id}, 'key', original.key || ${id}, 'payment_intent', original.payment_intent || ${id}`,
      'original.run_id = 1',
    );
  }
  await billonce.query('ANALYZE billonce.bills, billonce.runs');
}
