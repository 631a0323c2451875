import type { VNode } from 'preact';
import type { RunName } from '../../core/domain/run.js';
import { type Status, isFinal } from '../../core/domain/statuses.js';
import {
  type NamedBill,
  type RunTotals,
  WORTH_A_LOOK,
  formatCount,
  listRunBills,
  readRunProgress,
} from '../../core/index.js';
import { Empty, Form, Pager, Table, paging } from '../parts/index.js';
import { ADVICE, STATUS_NAMES } from '../parts/report.js';
import { runPath } from '../paths.js';
import type { View, Visit } from '../route.js';
import { ACTS, type ActName, actPath } from './acts/index.js';
import { BILL_COLUMNS, RunHeading, nameOf, runTitle } from './parts.js';
import { runOf } from './visit.js';

type Exception = (typeof WORTH_A_LOOK)[number];

export function billsPath(run: RunName, show?: Exception | 'all'): string {
  return `${runPath(run)}/bills${show ? `?show=${show}` : ''}`;
}

/** The report lists by status alone, and most pending bills are no exceptions. */
function downloadPath(run: RunName, statuses: readonly Status[] = []): string {
  const wanted = statuses.length > 1 ? statuses.filter((status) => status !== 'pending') : statuses;
  return `${runPath(run)}/report/csv?${wanted.map((status) => `status=${status}`).join('&')}`;
}

/** While a run is at work, the running totals cannot tell a bill in flight from one that is stuck. */
export function exceptionCounts({ run, counts }: RunTotals): [Exception, number][] {
  return WORTH_A_LOOK.filter((status) => status !== 'pending' && (status !== 'unknown' || run.idle))
    .map((status): [Exception, number] => [status, counts[status] ?? 0])
    .filter(([, count]) => count > 0);
}

export function countExceptions(totals: RunTotals): number {
  return exceptionCounts(totals).reduce((sum, [, count]) => sum + count, 0);
}

export async function billsPage(visit: Visit): Promise<View> {
  const { call, query, may } = visit;
  const progress = await readRunProgress(runOf(visit), call);
  const { run } = progress;
  const status = WORTH_A_LOOK.find((each) => each === query.get('show'));
  const show = query.get('show') === 'all' ? 'all' : status;
  const exceptions = show === 'all' ? undefined : status ? [status] : WORTH_A_LOOK;
  const { items, next } = await listRunBills(run, { ...call, ...paging(query), exceptions });
  const title = show === 'all' ? 'All bills' : 'Exceptions';
  const tab = (target: typeof show, text: string): VNode => (
    <a
      class="button"
      href={billsPath(run, target)}
      aria-current={target === show ? 'page' : undefined}
    >
      {text}
    </a>
  );
  return {
    title: `${title}: ${runTitle(run)}`,
    body: (
      <>
        <RunHeading run={run} title={title}>
          <a class="button" href={downloadPath(run, exceptions)}>
            Download as CSV
          </a>
        </RunHeading>
        <nav class="actions tabs" aria-label="Which bills">
          {tab(undefined, 'All exceptions')}
          {exceptionCounts(progress).map(([each, count]) =>
            tab(each, `${STATUS_NAMES[each]} · ${formatCount(count)}`),
          )}
          {tab('all', 'All bills')}
        </nav>
        <section class="stack">
          {status && <p class="note">{ADVICE[status]}</p>}
          {items.length === 0 && next === null && (
            <Empty title={show ? 'There are no such bills' : 'No bill needs attention'} />
          )}
          {items.length === 0 && next !== null && (
            <Empty title="None so far">This run is large. The next page looks further.</Empty>
          )}
          {items.length > 0 && (
            <Bills
              run={run}
              bills={items}
              mayAct={may('operator')}
              back={visit.url.pathname + visit.url.search}
            />
          )}
          <Pager next={next} />
        </section>
        {may('operator') && <WholeRun {...progress} />}
      </>
    ),
  };
}

function Bills(props: { run: RunName; bills: NamedBill[]; mayAct: boolean; back: string }): VNode {
  const { run, mayAct, back } = props;
  const bills = props.bills.map((bill) => ({
    ...bill,
    references: bill.details.references ?? [],
    becoming: isFinal(bill.status) ? null : (bill.closing?.status ?? null),
  }));
  const offered = actsFor(bills);
  if (!mayAct || offered.length === 0)
    return <Table label="Bills" columns={BILL_COLUMNS} items={bills} />;
  const tick = {
    heading: 'Choose',
    unlabelled: true,
    cell: (bill: NamedBill) => (
      <input type="checkbox" name="bill" value={bill.key} aria-label={`Choose ${nameOf(bill)}`} />
    ),
  };
  return (
    <Form
      action={actPath(run, 'skip')}
      hidden={{ back, listed: bills.map(({ key }) => key) }}
      class="stack ticked"
    >
      <Table label="Bills" columns={[tick, ...BILL_COLUMNS]} items={bills} />
      <div class="actions toolbar">
        <select name="scope" aria-label="Which bills to act on">
          <option value="ticked">The ticked bills</option>
          <option value="listed">All {bills.length} on this page</option>
        </select>
        <ActButtons run={run} acts={offered} />
      </div>
    </Form>
  );
}

export function actsFor(bills: Pick<NamedBill, 'status' | 'setAside' | 'reasonCode'>[]): ActName[] {
  return (Object.keys(ACTS) as ActName[]).filter((name) => bills.some(ACTS[name].suits));
}

export function ActButtons({ run, acts }: { run: RunName; acts: ActName[] }): VNode {
  return (
    <>
      {acts.map((name) => (
        <button formaction={actPath(run, name)}>{ACTS[name].label}…</button>
      ))}
    </>
  );
}

function WholeRun({ run, counts }: RunTotals): VNode | null {
  const offers: [ActName, string, number | undefined][] = [
    ['retry', 'Retry all declined bills…', counts.retrying ?? counts.needs_customer],
    ['release', 'Release all held bills…', counts.held],
  ];
  const buttons = offers.flatMap(([name, text, count]) =>
    count ? <button formaction={actPath(run, name)}>{text}</button> : [],
  );
  if (buttons.length === 0) return null;
  return (
    <Form
      action={actPath(run, 'retry')}
      hidden={{ scope: 'run', back: billsPath(run) }}
      class="actions"
    >
      <span class="note">In the whole run:</span>
      {buttons}
    </Form>
  );
}
