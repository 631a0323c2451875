import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  type Page,
  type PageOptions,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { referenceHash } from '../domain/invoice.js';
import type { Money } from '../domain/money.js';
import { type Unworded, type WordedReason, withWordedReason } from '../domain/reasons.js';
import type { Status } from '../domain/statuses.js';
import { type Contact, findCustomersByName, withContacts } from '../ledger/customers.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { inSnapshot } from '../reports/snapshot.js';
import type { Cause } from './causes.js';
import type { ListedRow } from './difference/customer.js';
import type { Effect } from './difference/planned-bill.js';
import { refuseIfPruned } from './missing-plan.js';
import type { StuckBill } from './review.js';

const MOST_MATCHES = 2000;

interface LineBill extends Money, WordedReason {
  effect: Effect | 'refund';
  status: Status;
}

/** A row of the source, with the bills that answer it. A settled row may have none. */
export interface FoundLine extends Contact {
  customer: string;
  label: string;
  row: ListedRow;
  bills: LineBill[];
  /** Its customer's first line, by which the lines are ordered. */
  firstLine: number;
}

export type ListedPlanBill = StuckBill & Contact;

/** A page of a plan's lines, each customer's together. A search gives its customers' lines. */
export function findPlanLines(
  planId: string,
  options: PageOptions & CallOptions & { search?: string },
): Promise<Page<FoundLine> & { isPartial: boolean }> {
  const { search, limit = DEFAULT_PAGE_SIZE, after = '0.0' } = options;
  if (!/^\d{1,9}\.\d{1,9}$/.test(after)) {
    throw new Refusal('There is no such page. Start from the first.', [], 'not_found');
  }
  const [fromCustomer = 0, afterLine] = after.split('.').map(Number);
  return byIndex(planId, options, async (snapshot) => {
    const found = search ? await findCustomers(snapshot, planId, search) : undefined;
    // One more than a page, and the cursor's own customer, who may have no lines left.
    const firstLines =
      found?.firstLines.filter((line) => line >= fromCustomer) ??
      (await firstLinesFrom(snapshot, planId, fromCustomer, limit + 2));
    const { rows } = await snapshot.query<
      Omit<FoundLine, 'bills' | keyof Contact> & { bills: Unworded<LineBill>[] }
    >(
      `SELECT customer, label, entry AS row, first_line AS "firstLine", (
         SELECT coalesce(json_agg(json_build_object('effect', coalesce(effect, action),
           'status', status_shown, 'reason', reason, 'amountMinor', amount_minor, 'currency', currency)), '[]')
         FROM billonce.plan_bills WHERE plan_id = $1 AND customer = page.customer AND line = ANY (lines)
           AND (effect IS NOT NULL OR action = 'refund')) AS bills
       FROM (
         SELECT customer, label, entry, first_line, line
         FROM unnest($2::integer[]) WITH ORDINALITY AS chosen (first_line, place), LATERAL (
           SELECT customer, label, rows FROM billonce.plan_customers
           WHERE plan_id = $1 AND (rows -> 0 -> 'line')::integer = first_line LIMIT 1
         ) AS listed, jsonb_array_elements(rows) AS entry, CAST(entry -> 'line' AS integer) AS line
         WHERE (first_line, line) > ($3, $4) ORDER BY place, line LIMIT $5
       ) AS page ORDER BY first_line, line`,
      [planId, firstLines, fromCustomer, afterLine, limit + 1],
    );
    const lines = rows.map((line) => ({ ...line, bills: line.bills.map(withWordedReason) }));
    const cursorOf = ({ firstLine, row }: FoundLine): string => `${firstLine}.${row.line}`;
    const page = pageFrom(await withContacts(snapshot, lines), limit, cursorOf);
    return { ...page, isPartial: found?.isPartial ?? false };
  });
}

/** A page of the bills that a plan lists under one cause, by line. */
export function listPlanBills(
  planId: string,
  cause: Cause,
  options: PageOptions & CallOptions,
): Promise<Page<ListedPlanBill>> {
  const { limit = DEFAULT_PAGE_SIZE, after = '' } = options;
  return byIndex(planId, options, async (snapshot) => {
    const { rows } = await snapshot.query<Unworded<StuckBill> & { key: string }>(
      `SELECT key, customer, label, lines[1] AS line, amount_minor AS "amountMinor", currency,
         status_shown AS status, reason, coalesce(details -> 'references', '[]') AS "references"
       FROM billonce.plan_bills WHERE plan_id = $1 AND cause = $2 AND (coalesce(lines[1], 0), key) > (
         coalesce((SELECT lines[1] FROM billonce.plan_bills WHERE (plan_id, key) = ($1, $3)), 0), $3)
       ORDER BY coalesce(lines[1], 0), key LIMIT $4`,
      [planId, cause, after, limit + 1],
    );
    return pageFrom(
      await withContacts(snapshot, rows.map(withWordedReason)),
      limit,
      ({ key }) => key,
    );
  });
}

/** Statistics know nothing of a new plan, and would have all of it read and sorted for one page. */
function byIndex<Result>(
  planId: string,
  options: CallOptions,
  read: (snapshot: Queryable) => Promise<Result>,
): Promise<Result> {
  return withConnections(['database'], options, ({ database }) =>
    inSnapshot(database, async (snapshot) => {
      await refuseIfPruned(snapshot, planId);
      await snapshot.query('SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off');
      return read(snapshot);
    }),
  );
}

async function firstLinesFrom(
  snapshot: Queryable,
  planId: string,
  from: number,
  limit: number,
): Promise<number[]> {
  const { rows } = await snapshot.query<{ line: number }>(
    `SELECT (rows -> 0 -> 'line')::integer AS line FROM billonce.plan_customers
     WHERE plan_id = $1 AND (rows -> 0 -> 'line')::integer >= $2 ORDER BY line LIMIT $3`,
    [planId, from, limit],
  );
  return rows.map(({ line }) => line);
}

/** By name, e-mail, id or invoice. A row that matched nobody is found by the start of its text. */
async function findCustomers(
  snapshot: Queryable,
  planId: string,
  text: string,
): Promise<{ firstLines: number[]; isPartial: boolean }> {
  const named = await findCustomersByName(snapshot, text, MOST_MATCHES);
  const { rows } = await snapshot.query<{ line: number }>(
    `SELECT DISTINCT line FROM (
       SELECT (SELECT (rows -> 0 -> 'line')::integer FROM billonce.plan_customers
         WHERE (plan_id, customer) = ($1, id))
       FROM unnest($2::text[]) AS id
       UNION ALL (
         SELECT first_line FROM billonce.plan_references, unnest(hashes, first_lines) AS each (hash, first_line)
         WHERE (plan_id, initial) = ($1, left($3, 1)) AND hash = $3 LIMIT $5)
       UNION ALL (
         SELECT (rows -> 0 -> 'line')::integer FROM billonce.plan_customers
         WHERE plan_id = $1 AND customer >= $4 AND customer < $4 || U&'\\+10FFFF' ORDER BY customer LIMIT $5)
     ) AS found (line) WHERE line IS NOT NULL ORDER BY line`,
    [
      planId,
      named.customers.map(({ customer }) => customer),
      referenceHash(text),
      text,
      MOST_MATCHES,
    ],
  );
  return {
    firstLines: rows.map(({ line }) => line),
    isPartial: named.isPartial || rows.length >= MOST_MATCHES,
  };
}
