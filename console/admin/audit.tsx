import type { ComponentChildren } from 'preact';
import { periodName } from '../../core/domain/period.js';
import { type AuditEvent, auditTrail, formatCount } from '../../core/index.js';
import { plain } from '../../core/platform/inert-text.js';
import { Empty, Heading, Pager, Table, Time, paging } from '../parts/index.js';
import { customerPath, planPath, runPath } from '../paths.js';
import { type Route, get } from '../route.js';

/** Where the library stops counting. */
const MOST_BILLS = 1000;

function describe({ action, bills }: AuditEvent): string {
  if (bills !== null && bills > 1) {
    return action.replace(
      'bill',
      `${formatCount(bills)}${bills < MOST_BILLS ? '' : ' or more'} bills`,
    );
  }
  const words = action.replace(/^rule/, 'two-person rule');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

function subjectOf({ action, subject, series, period, bills }: AuditEvent): ComponentChildren {
  const name = series && (period ? `${periodName(period)} (${series})` : `Series ${series}`);
  if (action.startsWith('plan') && subject)
    return <a href={planPath(subject)}>{name ?? subject}</a>;
  if (!series || !period || !/^(run|bill|refunds) /.test(action)) return name ?? subject;
  return (
    <>
      <a href={runPath({ series, period })}>{name}</a>
      {bills === 1 && subject && (
        <a class="line note" href={customerPath(subject)}>
          {subject}
        </a>
      )}
    </>
  );
}

export const auditRoutes: Route[] = [
  get('/audit', 'viewer', async ({ call, query }) => {
    const { items, next } = await auditTrail({ ...call, ...paging(query) });
    return {
      title: 'Audit trail',
      body: (
        <>
          <Heading title="Audit trail" lead="Who did what, here or anywhere else, newest first." />
          <section>
            {items.length === 0 ? (
              <Empty title="Nothing was done before this" />
            ) : (
              <Table
                label="Acts"
                items={items}
                columns={[
                  { heading: 'When', cell: ({ at }) => <Time at={at} /> },
                  { heading: 'Who', cell: ({ actor }) => actor },
                  {
                    heading: 'What',
                    cell: (event) => (
                      <>
                        <b>{describe(event)}</b>
                        {event.detail && <span class="note line">{plain(event.detail)}</span>}
                      </>
                    ),
                  },
                  { heading: 'About', cell: subjectOf },
                ]}
              />
            )}
            <Pager next={next} />
          </section>
        </>
      ),
    };
  }),
];
