import { ROUTES } from '../../console/routes.js';
import { ledgerSchema } from '../../core/ledger/schema.js';
import { openDatabase } from '../../core/platform/database.js';
import { migrate } from '../../core/platform/migrations.js';
import { pretendToCollect } from '../collected-ledger.js';
import { startConsoleUser } from '../console-user.js';
import { type Bench, atMost, noted } from '../figure.js';
import { makeBills, planMonth } from './plan.js';

const TARGET_MS = 300;
const VISITS = 5;
/** These are no pages: they stream a whole run or plan. */
const DOWNLOAD = /\/(report|download|export)\b|\.(csv|json|html)$/;

const PAGES = ROUTES.filter(({ method, path }) => method === 'GET' && !DOWNLOAD.test(path))
  .map(({ path }) => ({ path, pattern: new RegExp(`^${path.replace(/:\w+/g, '[^/]+')}$`) }))
  // As in the router, a fixed segment outranks a parameter.
  .sort((a, b) => a.path.split(':').length - b.path.split(':').length);

/** Of the addresses that differ only in an id or a cursor, one is timed. */
function kindOf({ pathname, searchParams }: URL) {
  const page = PAGES.find(({ pattern }) => pattern.test(pathname));
  const query = [...searchParams].map(([name, value]) => (name === 'show' ? value : name));
  return page && !DOWNLOAD.test(pathname) ? [page.path, ...query].join(' ') : undefined;
}

/**
 * Follows every link of the console, on a ledger with one collected month and the next one's plan.
 * Each figure is a page's slowest visit, the first included.
 */
export async function pages({ sized, inLab, report }: Bench) {
  const rows = sized(1_000_000);
  await inLab(async (lab) => {
    const environment = { DATABASE_URL: await lab.postgres() };
    const database = openDatabase(environment.DATABASE_URL);
    lab.defer(() => database.end());
    await migrate(database, ledgerSchema);
    const collected = await planMonth(lab, environment.DATABASE_URL, rows, 1);
    await makeBills(database, collected.name, collected.id);
    await pretendToCollect(database, collected.id);
    await database.query('VACUUM ANALYZE');
    const waiting = await planMonth(lab, environment.DATABASE_URL, rows, 2);
    await database.query('VACUUM ANALYZE');

    const { site, visit } = await startConsoleUser(lab, environment);

    const last = rows - 1;
    const [{ intent, charge }] = (
      await database.query(
        `SELECT payment_intent AS intent, charge FROM billonce.bills WHERE status = 'paid' LIMIT 1`,
      )
    ).rows;
    const searches = {
      'a common word': 'c',
      'two common words': 'customer ltd',
      'an e-mail': `accounts@customer${last}.example`,
      'an invoice': `INV-1-${last}`,
      'a payment': intent,
      'a charge': charge,
      nobody: 'nobody',
    };
    const queue = new Map([['/', new URL(site)]]);
    for (const [name, q] of Object.entries(searches)) {
      queue.set(`/search for ${name}`, new URL(`/search?q=${q}`, site));
      const lines = `/plans/${waiting.id}/lines?q=${q.replace('INV-1', 'INV-2')}`;
      if (![intent, charge].includes(q))
        queue.set(`/plans/:id/lines for ${name}`, new URL(lines, site));
    }
    queue.set('/plans/:id/bills/:cause', new URL(`/plans/${waiting.id}/bills/large_amount`, site));
    queue.set('/plans/:id once approved', new URL(`/plans/${collected.id}`, site));

    report(noted('Bills, and rows in a waiting plan', rows));
    for (const [kind, url] of queue) {
      const visits = [];
      for (let count = 0; count < VISITS; count++) visits.push(await visit(url));
      report(atMost(TARGET_MS, kind, Math.max(...visits.map(({ ms }) => ms)), ' ms'));
      for (const [, href] of visits.at(-1).html.matchAll(/<a [^>]*href="(\/[^"]*)"/g)) {
        const linked = new URL(href.replaceAll('&amp;', '&'), site);
        const linkedKind = kindOf(linked);
        if (linkedKind && !queue.has(linkedKind)) queue.set(linkedKind, linked);
      }
    }
    const timed = new Set([...queue.keys()].map((kind) => kind.split(' ')[0]));
    for (const { path } of PAGES.filter(({ path }) => !timed.has(path))) {
      report({ measure: path, value: 'no link to it' });
    }
  });
}
