import type { VNode } from 'preact';
import { periodName } from '../../core/domain/period.js';
import {
  type PeriodStatus,
  type ScheduleStatus,
  describeTiming,
  listSchedules,
  pauseSchedule,
  resumeSchedule,
} from '../../core/index.js';
import { Rejection } from '../error-page.js';
import {
  Amounts,
  Badge,
  Confirmation,
  Empty,
  Facts,
  Heading,
  Pager,
  Table,
  Time,
  paging,
} from '../parts/index.js';
import { path, planPath, runPath } from '../paths.js';
import { type Route, type View, type Visit, get, post } from '../route.js';

/** Older periods are shown only while they need someone. */
const PERIODS_SHOWN = 6;

const OUTCOMES: Record<PeriodStatus['outcome'], string> = {
  planning: 'Being planned',
  retrying: 'Could not be planned yet',
  approved: 'Approved within the ceiling',
  waiting: 'Planned',
  refused: 'Could not be planned',
  skipped: 'Nothing to bill',
  missed: 'Missed',
};

async function listPage({ call, query, may }: Visit): Promise<View> {
  const { items, next } = await listSchedules({ ...call, ...paging(query) });
  return {
    title: 'Schedules',
    body: (
      <>
        <Heading title="Schedules" lead="Each makes a plan by itself when its period falls due." />
        {items.length === 0 && (
          <section>
            <Empty title="No schedules">
              Whoever runs billonce can set one up, to bill from a file or a database.
            </Empty>
          </section>
        )}
        {items.map((schedule) => (
          <section class="stack" aria-label={`Series ${schedule.series}`}>
            <div class="actions">
              <h2>{schedule.series}</h2>
              <Badge tone={schedule.paused ? 'warning' : 'good'}>
                {schedule.paused ? 'Paused' : 'Active'}
              </Badge>
              {may('operator') && (
                <a
                  class="button last"
                  href={path`/schedules/${schedule.series}/${schedule.paused ? 'resume' : 'pause'}`}
                >
                  {schedule.paused ? 'Resume' : 'Pause'}
                </a>
              )}
            </div>
            <Terms {...schedule} />
            <Periods {...schedule} />
          </section>
        ))}
        <Pager next={next} />
      </>
    ),
  };
}

function Terms({ timing, source, ceiling, paused, next: [next] }: ScheduleStatus): VNode {
  return (
    <Facts
      facts={[
        ['Bills', describeTiming(timing)],
        ['From', source.kind === 'file' ? source.path : 'A database query'],
        ceiling
          ? ['Approves by itself up to', <Amounts totals={ceiling} />]
          : ['Approval', 'Each plan waits for it'],
        [
          paused ? 'Next, if resumed' : 'Next',
          next && (
            <>
              <Time at={next.at} /> UTC, for {periodName(next.period)}
            </>
          ),
        ],
      ]}
    />
  );
}

function Periods({ series, periods }: ScheduleStatus): VNode | null {
  if (periods.length === 0) return null;
  const outcomeOf = ({ period, outcome, planId, hasRun, personNeeded }: PeriodStatus): VNode => {
    if (hasRun && !personNeeded) return <a href={runPath({ series, period })}>Approved</a>;
    if (outcome === 'waiting' && planId) {
      return <a href={planPath(planId)}>{personNeeded ? 'Waits for approval' : 'Planned'}</a>;
    }
    return (
      <>
        {OUTCOMES[outcome]}
        {personNeeded && (
          <span class="note line">Nobody has been billed. Tell whoever runs billonce.</span>
        )}
      </>
    );
  };
  return (
    <Table
      label={`Recent periods of ${series}`}
      items={periods.filter(({ personNeeded }, index) => index < PERIODS_SHOWN || personNeeded)}
      columns={[
        { heading: 'Period', cell: ({ period }) => periodName(period) },
        { heading: 'Outcome', cell: outcomeOf },
      ]}
    />
  );
}

const ACTS = {
  pause: {
    verb: 'Pause',
    effect: 'No more periods are planned until it is resumed. Runs that have started go on.',
    done: 'paused',
    act: pauseSchedule,
  },
  resume: {
    verb: 'Resume',
    effect: 'It bills again from its next billing time. Periods that it missed are not made up.',
    done: 'active again',
    act: resumeSchedule,
  },
};

async function scheduleOf({ call, params }: Visit): Promise<ScheduleStatus> {
  const { items } = await listSchedules({ ...call, limit: 1000 });
  const schedule = items.find(({ series }) => series === params.series);
  if (!schedule) throw new Rejection(404, 'There is no such schedule. It may have been deleted.');
  return schedule;
}

export const scheduleRoutes: Route[] = [
  get('/schedules', 'viewer', listPage),
  ...Object.entries(ACTS).flatMap(([name, { verb, effect, done, act }]) => [
    get(`/schedules/:series/${name}`, 'operator', async (visit) => {
      const schedule = await scheduleOf(visit);
      const title = `${verb} the schedule “${schedule.series}”?`;
      return {
        title,
        body: (
          <>
            <Heading kicker="Schedules" title={title} lead={effect} />
            <Confirmation action={visit.url.pathname} button={`${verb} it`} back="/schedules">
              <Terms {...schedule} />
            </Confirmation>
          </>
        ),
      };
    }),
    post(`/schedules/:series/${name}`, 'operator', async (visit) => {
      const { series } = await scheduleOf(visit);
      await act({ ...visit.call, series });
      return { redirect: '/schedules', message: `The schedule “${series}” is ${done}.` };
    }),
  ]),
];
