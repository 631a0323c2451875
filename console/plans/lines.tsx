import type { VNode } from 'preact';
import {
  type Cause,
  type FoundLine,
  exportPlan,
  findPlanLines,
  listPlanBills,
  planApproval,
} from '../../core/index.js';
import { Rejection } from '../error-page.js';
import {
  Amount,
  Empty,
  Field,
  Heading,
  Notice,
  Pager,
  Section,
  Table,
  paging,
} from '../parts/index.js';
import { planPath } from '../paths.js';
import { type Download, type Route, type View, type Visit, get } from '../route.js';
import { runTitle } from '../runs/parts.js';
import { explain } from '../runs/words.js';
import { CAUSES } from './causes.js';
import { BillTable, Who, fateOf } from './parts.js';

const DOWNLOADS = { csv: 'text/csv', json: 'application/json' };

export function LineSearch({ planId, search }: { planId: string; search?: string }): VNode {
  const here = planPath(planId);
  return (
    <Section title="Every line">
      <form action={`${here}/lines`} class="fields">
        <Field label="Customer or invoice number" name="q" type="search" value={search} />
        <button>Find</button>
        {search !== '' && (
          <a class="button" href={`${here}/lines`}>
            Show all lines
          </a>
        )}
        {Object.keys(DOWNLOADS).map((format) => (
          <a class="button" href={`${here}/download/${format}`} download>
            Download {format.toUpperCase()}
          </a>
        ))}
      </form>
    </Section>
  );
}

async function backTo({ call, params: { id = '' } }: Visit): Promise<VNode> {
  return <a href={planPath(id)}>Plan for {runTitle(await planApproval(id, call))}</a>;
}

function Outcome({ row, bills }: FoundLine): VNode {
  if (bills.length === 0)
    return <>{row.settled ? `Not collected: the file says ${row.settled}` : 'Adds nothing'}</>;
  return (
    <>
      {bills.map((bill) => (
        <span class="line">
          {fateOf(bill)}
          {bill.amountMinor !== row.amountMinor && (
            <>
              : <Amount {...bill} /> in all
            </>
          )}
          {bill.reason && <span class="note line">{explain(bill.reason, bill.reasonCode)}</span>}
        </span>
      ))}
    </>
  );
}

async function linesPage(visit: Visit): Promise<View> {
  const {
    call,
    query,
    params: { id = '' },
  } = visit;
  const kicker = await backTo(visit);
  const search = query.get('q')?.trim() ?? '';
  const { items, next, isPartial } = await findPlanLines(id, { ...call, ...paging(query), search });
  return {
    title: 'The plan’s lines',
    body: (
      <>
        <Heading
          kicker={kicker}
          title="The plan’s lines"
          lead="Each row of the file, and what approval does with it."
        />
        <LineSearch planId={id} search={search} />
        {isPartial && (
          <Notice>So many customers match that some may be missing. Type more of the name.</Notice>
        )}
        <section>
          {items.length === 0 ? (
            <Empty title="No lines found">
              Give the start of a name or e-mail, or a whole invoice number.
            </Empty>
          ) : (
            <Table
              label="Lines"
              items={items}
              columns={[
                { heading: 'Line', cell: ({ row }) => <span class="amount">{row.line}</span> },
                { heading: 'Customer', cell: (line) => <Who {...line} /> },
                { heading: 'Invoice', cell: ({ row }) => row.reference },
                {
                  heading: 'Amount',
                  numeric: true,
                  cell: ({ row }) => row.currency !== 'xxx' && <Amount {...row} />,
                },
                { heading: 'Outcome', cell: (line) => <Outcome {...line} /> },
              ]}
            />
          )}
          <Pager next={next} />
        </section>
      </>
    ),
  };
}

async function billsPage(visit: Visit): Promise<View> {
  const {
    call,
    query,
    params: { id = '', cause = '' },
  } = visit;
  if (!Object.hasOwn(CAUSES, cause)) throw new Rejection(404, 'There is no such list.');
  const [title, advice] = CAUSES[cause as Cause];
  const kicker = await backTo(visit);
  const { items, next } = await listPlanBills(id, cause as Cause, { ...call, ...paging(query) });
  return {
    title,
    body: (
      <>
        <Heading kicker={kicker} title={title} lead={advice} />
        <section>
          {items.length === 0 ? (
            <Empty title="The plan has no such bills" />
          ) : (
            <BillTable label={title} bills={items} />
          )}
          <Pager next={next} />
        </section>
      </>
    ),
  };
}

async function download({ call, params: { id = '', format } }: Visit): Promise<Download> {
  if (format !== 'csv' && format !== 'json') throw new Rejection(404, 'There is no such download.');
  const { series, period } = await planApproval(id, call);
  return {
    filename: `${series}-${period}-${id}.${format}`,
    contentType: `${DOWNLOADS[format]}; charset=utf-8`,
    write: (send) => exportPlan(id, send, { ...call, format }),
  };
}

export const lineRoutes: Route[] = [
  get('/plans/:id/lines', 'viewer', linesPage),
  get('/plans/:id/bills/:cause', 'viewer', billsPage),
  get('/plans/:id/download/:format', 'viewer', download),
];
