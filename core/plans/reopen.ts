import { Readable } from 'node:stream';
import type { Details } from '../domain/bill.js';
import { type Allocation, referenceHash, unreferencedHash } from '../domain/invoice.js';
import type { Money } from '../domain/money.js';
import type { Reason } from '../domain/reasons.js';
import { type RunName, runLabel } from '../domain/run.js';
import type { Status } from '../domain/statuses.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import type { Match, Reading, SourceRow } from '../sources/types.js';
import { hasCode } from './difference/known-bills.js';
import { discardPlan } from './discard.js';
import type { Maker } from './freeze.js';
import { type PlanContext, planRows } from './make-plan.js';
import type { PlanSummary } from './plan-summary.js';
import { changesAnything } from './source-guards.js';

export interface ReopenRequest extends Partial<RunName>, Maker {
  /** A customer stands for their invoice that has no reference. */
  references: string[];
  customer?: string;
}

/** The latest bill or rejected row that has an invoice. */
interface Holder extends RunName, Money {
  key: string;
  reason: Reason | null;
  customer: string;
  status: Status;
  details: Details;
  /** How `customer` names a Stripe customer. */
  matchedBy: string;
}

/** Plans to collect invoices anew that were skipped, given back, or taken for another. */
export async function planReopening(
  context: PlanContext,
  request: ReopenRequest,
): Promise<PlanSummary> {
  const names = [...new Set(request.references.map((name) => name.trim()))];
  const found: { holder: Holder; row: SourceRow }[] = [];
  for (const name of names) {
    const holder = await findHolder(context.database, name, request);
    found.push({ holder, row: asRow(holder, name, found.length + 1) });
  }
  const [{ holder: first }] = found as [(typeof found)[number]];
  if (
    found.some(
      ({ holder }) => runLabel(holder) !== runLabel(first) || holder.matchedBy !== first.matchedBy,
    )
  ) {
    throw new Refusal(
      'These invoices are of different runs or sources. Reopen them one at a time.',
    );
  }
  const { series, period, matchedBy } = first;
  const rows = found.map(({ row }) => row);
  for (const holder of new Map(found.map(({ holder }) => [holder.key, holder])).values()) {
    for (const credit of creditsToMove(holder, rows))
      rows.push(asRow(holder, credit, rows.length + 1));
    for (const left of await creditsLeftBeside(context.database, holder)) {
      const [credit = ''] = left.details.references ?? [];
      if (!rows.some(({ reference }) => reference === credit))
        rows.push(asRow({ ...holder, ...left }, credit, rows.length + 1));
    }
  }
  const plan = await planRows(
    context,
    {
      series,
      period,
      reopen: true,
      guards: {},
      createdBy: request.createdBy,
      makers: request.makers,
    },
    `the reopening of ${names.join(', ')}`,
    readingOf(rows, matchedBy),
  );
  if (await changesAnything(context.database, plan.id)) return plan;
  await discardPlan(context.database, plan.id);
  throw new Refusal(
    'There is nothing to reopen. Only what was skipped, refunded or disputed, or is a rejected row, can be:',
    found.map(
      ({ holder, row }) =>
        `${row.reference ?? row.customer} is ${holder.status} for ${holder.period}`,
    ),
  );
}

async function findHolder(
  database: Queryable,
  name: string,
  request: ReopenRequest,
): Promise<Holder> {
  const { rows } = await database.query<Holder>(
    `SELECT DISTINCT ON (customer, unreferenced_in) key, bills.reason, customer, runs.series, runs.period, status, details,
       amount_minor AS "amountMinor", currency,
       CASE WHEN set_aside AND customer NOT LIKE 'cus\\_%' THEN matched_by ELSE 'id' END AS "matchedBy"
     FROM billonce.bills JOIN billonce.runs ON runs.id = run_id JOIN billonce.plans ON plans.id = plan_id,
       LATERAL (SELECT CASE WHEN NOT details ? 'references' THEN run_id || currency END) AS kind (unreferenced_in)
     WHERE key IN (
         SELECT unnest(bill_keys) FROM billonce.invoices WHERE hash = $1
         UNION ALL
         SELECT key FROM billonce.bills WHERE billonce.is_chosen(bills, ARRAY[$2]) AND NOT details ? 'references'
           AND (set_aside OR status IN ('skipped', 'refunded', 'disputed')))
       AND runs.series = coalesce($3, runs.series) AND runs.period = coalesce($4, runs.period)
       AND customer = coalesce($5, customer)
     ORDER BY customer, unreferenced_in, (set_aside AND status = 'held') DESC, seq DESC LIMIT 10`,
    [referenceHash(name), name, request.series, request.period, request.customer],
  );
  const [holder] = rows;
  if (holder === undefined) {
    throw new Refusal(
      `The ledger has no invoice "${name}" to reopen. Give its reference, or its customer if it has none.`,
      [],
      'not_found',
    );
  }
  if (rows.length === 1) return holder;
  throw new Refusal(
    `"${name}" could be any of these. Say which, with the period, --series or --customer:`,
    rows.map(({ customer, period, series }) => `${customer} in ${period} (series ${series})`),
  );
}

/** The credits of a bill go with its invoices, if all are reopened and the credits did not cover them. */
function creditsToMove({ details, reason }: Holder, rows: SourceRow[]): string[] {
  const invoices = details.invoices ?? [];
  const isReopened = ({ reference }: Allocation): boolean =>
    rows.some((row) => row.reference === (reference ?? null));
  if (
    hasCode(reason, 'credited') ||
    !invoices.filter((each) => each.amountMinor > 0).every(isReopened)
  )
    return [];
  return invoices
    .filter((each) => each.amountMinor < 0 && !isReopened(each))
    .flatMap(({ reference }) => reference ?? []);
}

/** What the plan that rejected a row could not use of the customer's credits, as they were listed. */
async function creditsLeftBeside(
  database: Queryable,
  { key }: Holder,
): Promise<Pick<Holder, 'details' | 'currency'>[]> {
  const { rows } = await database.query<Pick<Holder, 'details' | 'currency'>>(
    `SELECT planned.details, planned.currency
     FROM billonce.bills JOIN billonce.plan_bills AS planned USING (plan_id, customer, currency)
     WHERE bills.key = $1 AND bills.set_aside AND planned.reason ->> 'code' = 'credit_left'`,
    [key],
  );
  return rows;
}

function asRow(holder: Holder, name: string, line: number): SourceRow {
  const { customer, currency, details } = holder;
  const invoice = invoiceOn(holder, name);
  const amountMinor = invoice?.totalMinor ?? invoice?.amountMinor;
  if (invoice === undefined || !amountMinor) {
    throw new Refusal(
      `The ledger has no amount for "${name}". Run a file that lists it, which holds it, and then reopen it.`,
    );
  }
  return {
    line,
    customer,
    amountMinor,
    currency,
    settled: null,
    reference: invoice.reference ?? null,
    sourceId: invoice.sourceId ?? null,
    taxMinor: invoice.taxMinor ?? null,
    issuedOn: invoice.issuedOn ?? null,
    dueOn: invoice.dueOn ?? null,
    description: invoice.description ?? null,
    paymentMethod: details.paymentMethod ?? null,
    mandate: details.mandate ?? null,
    statementSuffix: details.statementSuffix ?? null,
    receiptEmail: details.receiptEmail ?? null,
    metadata: details.metadata ?? {},
  };
}

/** A bill of release 0.1.0 has an invoice's amount only if it has no other invoice. */
function invoiceOn(holder: Holder, name: string): Omit<Allocation, 'hash'> | undefined {
  const { invoices, references = [], description } = holder.details;
  const hashes = [referenceHash(name), unreferencedHash(holder, holder.currency)];
  if (invoices) return hashes.flatMap((hash) => invoices.filter((each) => each.hash === hash))[0];
  const [reference] = references;
  return references.length > 1
    ? undefined
    : { reference, description, amountMinor: holder.amountMinor };
}

function readingOf(rows: SourceRow[], matchedBy: string): Reading {
  const [, key] = /^metadata:(.*)/s.exec(matchedBy) ?? [];
  const match = (key === undefined ? { by: matchedBy } : { by: 'metadata', key }) as Match;
  const summary = { problems: [], problemCount: 0, match, ignored: {}, notes: [] };
  return {
    batches: Readable.from([rows]),
    summary: () => ({ ...summary, amountBelongsToInvoice: false, amountIsBalance: false }),
  };
}
