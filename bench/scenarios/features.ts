import { appendFile, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import * as library from '../../core/index.js';
import { owedBy } from '../books.js';
import { startConsoleUser } from '../console-user.js';
import { type Bench, format } from '../figure.js';
import { Installation, RUN, UNPACED } from '../installation.js';

const DECLINED = ['cus_declinedA', 'cus_declinedB', 'cus_declinedC'];
const HEADER = 'customer,amount_minor,currency,reference\n';

/** One feature by each interface that has it: the command's words, a library call, a console request. */
type Ways = [words: string[], call?: () => Promise<unknown>, visit?: () => Promise<unknown>];

/** What people do after a run, by the command line, the library and the console, on two sizes of ledger. */
export async function features({ sized, inLab, report }: Bench) {
  for (const bills of [200, sized(100_000)]) {
    await inLab(async (lab) => {
      const billonce = await Installation.start(lab, { bills, rate: UNPACED });
      await billWithDeclines(billonce);
      report({ measure: format(bills, ' bills'), value: 'command, library, console' });
      for await (const [measure, [words, call, visit]] of featuresOf(billonce)) {
        const times = [];
        for (const way of [() => billonce.command(...words), call, visit]) {
          const startMs = performance.now();
          await way?.();
          times.push(way ? format((performance.now() - startMs) / 1000, ' s', 2) : '-');
        }
        report({ measure: `  ${measure}`, value: times.join(', ') });
      }
    });
  }
}

async function billWithDeclines(billonce: Installation) {
  const paymentMethod = 'pm_card_chargeDeclinedInsufficientFunds';
  await billonce.stripe.addCustomers(DECLINED.map((id) => ({ id, paymentMethod })));
  const rows = DECLINED.map((id) => `${id},1200,usd,${id}-1\n${id},700,usd,${id}-2\n`);
  await appendFile(billonce.file, rows.join(''));
  await billonce.run('--batched');
  await billonce.passAnHour();
  await billonce.command('reconcile', RUN.period);
}

async function* featuresOf(billonce: Installation): AsyncGenerator<[string, Ways]> {
  const { lab, file, connections } = billonce;
  const { period } = RUN;
  const call = { environment: connections.environment };
  const { visit } = await startConsoleUser(lab, connections.environment);
  const runPath = `/runs/${RUN.series}/${period}`;
  const out = ['--out', join(lab.folder, 'out.csv')];

  async function saved(name: string, content: string) {
    await writeFile(join(lab.folder, name), content);
    return join(lab.folder, name);
  }
  const planning = (path: string, adjust = false): Ways => [
    ['plan', path, '--period', period, ...(adjust ? ['--adjust'] : [])],
    () => library.plan({ kind: 'file', path }, { ...RUN, ...call, adjust }),
  ];
  /** The console's preview of an act on one customer's bill, or on the whole run. */
  const preview = (act: string, customer?: string) => async () => {
    const [bill] = await billonce.query(
      'SELECT key FROM billonce.bills WHERE run_id = 1 AND customer = $1 AND NOT set_aside',
      [customer],
    );
    const { status } = await visit(
      `${runPath}/act/${act}`,
      bill ? { bill: bill.key } : { scope: 'run' },
    );
    if (status !== 200) throw new Error(`The console did not offer to ${act}`);
  };

  const whole = await readFile(file, 'utf8');
  const corrected = whole.replace(`cus_5,${owedBy(5)},`, `cus_5,${owedBy(5) + 100},`);
  yield ['plan of the same file again', planning(file)];
  yield [
    'plan --adjust of it, with one correction',
    planning(await saved('all.csv', corrected), true),
  ];
  const further = await saved('further.csv', `${HEADER}cus_3,1500,usd,INV-further\n`);
  yield ['plan of one further invoice', planning(further)];

  const waiting = () => library.plan({ kind: 'file', path: further }, { ...RUN, ...call });
  const [first, second] = [await waiting(), await waiting()];
  yield [
    'approvals that wait',
    [['approvals', 'list'], () => library.pendingWork(call), () => visit('/')],
  ];
  yield ['discard', [['discard', first.id], () => library.discard(second.id, call)]];

  yield ['status', [['status', period], () => library.status(RUN, call), () => visit(runPath)]];
  yield [
    'show, by reference',
    [['show', 'INV-7'], () => library.show('INV-7', call), () => visit('/search?q=INV-7')],
  ];
  yield [
    'link',
    [
      ['link', period, DECLINED[0]],
      () => library.link(RUN, DECLINED[0], call),
      preview('link', DECLINED[0]),
    ],
  ];
  const skipping = { ...call, reason: 'waived' };
  yield [
    'skip of one invoice',
    [
      ['skip', period, `${DECLINED[0]}-2`, '--reason', 'waived'],
      () => library.skip(RUN, [`${DECLINED[1]}-2`], skipping),
      preview('skip', DECLINED[2]),
    ],
  ];
  yield [
    'refund of one invoice',
    [
      ['refund', period, 'INV-8', '--yes'],
      async () => {
        const refund = await library.previewRefund(RUN, ['INV-9'], call);
        await library.refund(refund, call);
        await library.waitForRefunds(refund, call);
      },
      preview('refund', 'cus_10'),
    ],
  ];
  yield [
    'reopen of it',
    [
      ['reopen', 'INV-8', '--yes'],
      async () =>
        library.wait(await library.start((await library.reopen(['INV-9'], call)).id, call), call),
    ],
  ];
  yield [
    'refunds of the period: status, preview, preview',
    [
      ['refund', period, '--status'],
      () => library.previewRefund(RUN, 'all', call),
      preview('refund'),
    ],
  ];

  yield [
    'report as CSV',
    [
      ['report', period, ...out],
      () => library.report(RUN, text, { ...call, format: 'csv' }),
      () => visit(`${runPath}/report/csv`),
    ],
  ];
  yield ['reconcile', [['reconcile', period], () => library.reconcile(RUN, call)]];
  const today = new Date().toISOString().slice(0, 10);
  const dates = { from: `${period}-01`, to: today, timeZone: 'UTC' };
  const books = ['books', '--from', dates.from, '--time-zone', 'UTC'];
  const query = new URLSearchParams(dates);
  yield ['books, with the first copy', [books]];
  yield [
    'books again',
    [books, () => library.books({ ...call, ...dates }), () => visit(`/books?${query}`)],
  ];
  yield [
    'cash application',
    [
      [...books, '--no-refresh', '--table', 'cash-application', ...out],
      () =>
        library.exportBooks(text, { ...call, ...dates, refresh: false, table: 'cash-application' }),
      () => visit(`/books/download/cash-application?${query}`),
    ],
  ];
  yield [
    'audit trail',
    [['users', 'audit'], () => library.auditTrail(call), () => visit('/audit')],
  ];
  yield ['series', [['series', 'list'], () => library.listSeries(call)]];
}
