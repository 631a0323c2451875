import type { VNode } from 'preact';
import type { RunCommand } from '../../core/domain/run.js';
import {
  type RunProgress,
  plural,
  readRunProgress,
  signal,
  stopRefunds,
} from '../../core/index.js';
import { Amounts, Choice, Confirmation, Facts, Field } from '../parts/index.js';
import { splitOf } from '../parts/report.js';
import { runPath } from '../paths.js';
import type { Answer, Redirect, Visit } from '../route.js';
import { partOf } from './figures.js';
import { RunHeading } from './parts.js';
import { entryOf, reasonOf, runOf } from './visit.js';

interface Command {
  label: string;
  title: string;
  effect: string;
  done: string;
  isFinal?: boolean;
  applies: (progress: RunProgress) => boolean;
}

const IN_FLIGHT = 'A payment that is already with Stripe still finishes.';
const NEW_APPROVAL =
  'To go on afterwards, a plan must be approved: the same one again, or a corrected file’s. After a refund of the whole run, only a new plan will do.';

const COMMANDS: Record<RunCommand | 'stop-refunds', Command> = {
  pause: {
    label: 'Pause',
    title: 'Pause the run',
    effect: `Nothing more is charged until someone resumes it. ${IN_FLIGHT}`,
    done: 'The run is paused.',
    applies: ({ state }) => state === 'active' || state === 'halted',
  },
  resume: {
    label: 'Resume',
    title: 'Resume the run',
    effect: 'Charging starts again at once. Held bills stay held.',
    done: 'The run is collecting again.',
    applies: ({ state, run }) => (state === 'paused' || state === 'halted') && !run.needsApproval,
  },
  cancel: {
    label: 'Cancel',
    title: 'Cancel the run',
    effect: `Use this for a wrong file. Every open bill is cancelled, and nothing is refunded. ${IN_FLIGHT} ${NEW_APPROVAL}`,
    done: 'The run is cancelled.',
    isFinal: true,
    applies: ({ state }) => state === 'active' || state === 'paused' || state === 'halted',
  },
  revoke: {
    label: 'Revoke',
    title: 'Revoke the run',
    effect: `Use this if you distrust what billonce is doing. It cancels the run, and also takes away its permission to charge through Stripe. ${IN_FLIGHT} ${NEW_APPROVAL}`,
    done: 'The run is revoked. No new charge of it can reach Stripe.',
    isFinal: true,
    applies: ({ state, run }) => state !== 'revoked' && run.finishedAt === null,
  },
  'stop-refunds': {
    label: 'Stop refunds',
    title: 'Stop the refunds',
    effect:
      'No more of this run’s refunds are sent. Those that are already with Stripe still finish.',
    done: 'The refunds that had not been sent are stopped.',
    applies: ({ hasOpenRefunds }) => hasOpenRefunds,
  },
};

export function CommandLinks(progress: RunProgress): VNode {
  const offered = Object.entries(COMMANDS).filter(([, { applies }]) => applies(progress));
  return (
    <span class="actions">
      {offered.map(([name, { label }]) => (
        <a class="button" href={`${runPath(progress.run)}/command/${name}`}>
          {label}…
        </a>
      ))}
    </span>
  );
}

export async function commandPage(visit: Visit): Promise<Answer> {
  const { title, effect, isFinal, applies } = entryOf(COMMANDS, visit.params.command);
  const progress = await readRunProgress(runOf(visit), visit.call);
  const { run, state, counts, refunded } = progress;
  if (!applies(progress)) {
    return {
      redirect: runPath(run),
      message: `There is nothing to do: the run is ${state}.`,
      tone: 'warning',
    };
  }
  const { open, collected } = splitOf(counts);
  return {
    title,
    body: (
      <>
        <RunHeading run={run} title={`${title}?`} />
        <Confirmation
          action={visit.url.pathname}
          button={title}
          danger={isFinal}
          back={runPath(run)}
        >
          <p>{effect}</p>
          <Facts
            facts={[
              [
                `Still open (${plural(open, 'bill')})`,
                <Amounts totals={partOf(progress, 'open')} />,
              ],
              [
                `Collected (${plural(collected, 'bill')})`,
                <Amounts totals={partOf(progress, 'collected')} />,
              ],
              ['Refunded', <Amounts totals={refunded} />],
            ]}
          />
          {visit.params.command === 'resume' && run.watchDeclines && (
            <Choice name="allowDeclines" value="yes">
              Do not pause again if many payments are declined
            </Choice>
          )}
          <Field label="Why (optional)" name="reason" />
        </Confirmation>
      </>
    ),
  };
}

export async function sendCommand(visit: Visit): Promise<Redirect> {
  const { done } = entryOf(COMMANDS, visit.params.command);
  const command = visit.params.command as keyof typeof COMMANDS;
  const options = { ...visit.call, reason: reasonOf(visit) };
  if (command === 'stop-refunds') {
    return { redirect: runPath(await stopRefunds(runOf(visit), options)), message: done };
  }
  const allowDeclines = visit.form.has('allowDeclines');
  const { changed, state, ...run } = await signal(runOf(visit), command, {
    ...options,
    allowDeclines,
  });
  return changed
    ? { redirect: runPath(run), message: done }
    : { redirect: runPath(run), message: `Nothing changed: the run is ${state}.`, tone: 'warning' };
}
