import { z } from 'zod';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  type Run,
  checkOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { STATUSES, type Status } from '../domain/statuses.js';
import { type Contact, withContacts } from '../ledger/customers.js';
import type { Run as StoredRun } from '../ledger/runs.js';
import type { Queryable } from '../platform/database.js';
import { runNameFrom } from '../runs/run-name.js';
import { requireRun } from '../runs/run-status.js';
import { type CustomerBill, readBillsByKey } from './customer-bills.js';

export type NamedBill = CustomerBill & Contact;

interface ListOptions extends PageOptions, CallOptions {
  /** Lists only the bills that have one of these statuses, and a reason for it. */
  exceptions?: readonly Status[];
}

interface Place {
  key: string;
  seq: number;
}

/**
 * An index on the status would slow every charge. So a page looks through at most this many of the
 * bills that have a reason, and may be short without being the last.
 */
const MOST_READ = 40_000;

/** In the order in which they were approved. */
export function listRunBills(
  { period, series }: Run,
  options: ListOptions,
): Promise<Page<NamedBill>> {
  checkOptions(options, {
    ...PAGE_OPTIONS,
    after: z.string().regex(/^\d{1,15}$/, 'start from the first page'),
    exceptions: z.array(z.enum(STATUSES)),
  });
  const name = runNameFrom(period, series);
  const { limit = DEFAULT_PAGE_SIZE, after = '0', exceptions } = options;
  return withConnections(['database'], options, async ({ database }) => {
    const run = await requireRun(database, name);
    const { items, next } = exceptions
      ? await pageOfExceptions(database, run, after, limit, exceptions)
      : await pageOfBills(database, run, after, limit);
    const keys = items.map(({ key }) => key);
    return { items: await withContacts(database, await readBillsByKey(database, keys)), next };
  });
}

const cursorOf = ({ seq }: Place): string => String(seq);

async function pageOfBills(
  database: Queryable,
  run: StoredRun,
  after: string,
  limit: number,
): Promise<Page<Place>> {
  const { rows } = await database.query<Place>(
    'SELECT key, seq FROM billonce.bills WHERE run_id = $1 AND seq > $2 ORDER BY seq LIMIT $3',
    [run.id, after, limit + 1],
  );
  return pageFrom(rows, limit, cursorOf);
}

async function pageOfExceptions(
  database: Queryable,
  run: StoredRun,
  after: string,
  limit: number,
  statuses: readonly Status[],
): Promise<Page<Place>> {
  const { rows } = await database.query<Place & { isWanted: boolean; isLastRead: boolean }>(
    `SELECT * FROM (
       SELECT key, seq, status = ANY ($4::text[]) AS "isWanted",
         row_number() OVER (ORDER BY seq ROWS CURRENT ROW) = $5 AS "isLastRead"
       FROM billonce.bills WHERE run_id = $1 AND seq > $2 AND reason IS NOT NULL
       ORDER BY seq LIMIT $5
     ) AS bills WHERE "isWanted" OR "isLastRead" ORDER BY seq LIMIT $3`,
    [run.id, after, limit + 1, statuses, MOST_READ],
  );
  const wanted = rows.filter(({ isWanted }) => isWanted);
  const { items, next } = pageFrom(wanted, limit, cursorOf);
  const lastRead = rows.find(({ isLastRead }) => isLastRead);
  return { items, next: next ?? (lastRead ? cursorOf(lastRead) : null) };
}
