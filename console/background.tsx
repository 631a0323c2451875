import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOUR_MS, SECOND_MS } from '../core/platform/duration.js';
import { Rejection } from './error-page.js';
import { Heading, Waiting } from './parts/index.js';
import { type Redirect, type Route, type Visit, get } from './route.js';

interface Task {
  owner: string;
  title: string;
  step?: string;
  ended?: Promise<Redirect>;
}

const SECTIONS = {
  Plans: { tasks: '/plans/tasks', subject: 'plan' },
  Books: { tasks: '/books/tasks', subject: 'account' },
};
const ANSWER_WITHIN_MS = 3 * SECOND_MS;
const tasks = new Map<string, Task>();

/** Work over a whole plan or account can take minutes. Unless it ends soon, the user gets a page to wait at. */
export async function inBackground(
  { user, logFailure }: Visit,
  title: string,
  work: (onProgress: (step: string) => void) => Promise<Redirect>,
  section: keyof typeof SECTIONS = 'Plans',
): Promise<Redirect> {
  const id = randomUUID();
  const task: Task = { owner: user.email, title };
  tasks.set(id, task);
  const working = work((step) => (task.step = step));
  void Promise.allSettled([working]).then(() => {
    task.ended = working;
    setTimeout(() => tasks.delete(id), HOUR_MS).unref();
  });
  const waitingPage = { redirect: `${SECTIONS[section].tasks}/${id}` };
  const answer = await Promise.race([
    working,
    sleep(ANSWER_WITHIN_MS, waitingPage, { ref: false }),
  ]);
  // Nobody may come back to the waiting page to see a failure.
  if (answer === waitingPage) working.catch(logFailure);
  return answer;
}

export function taskRoute(section: keyof typeof SECTIONS): Route {
  return get(`${SECTIONS[section].tasks}/:id`, 'operator', ({ params, user }) => {
    const task = tasks.get(params.id ?? '');
    if (task?.owner !== user.email) {
      throw new Rejection(404, `This is no longer under way. ${section} shows how things stand.`);
    }
    const { title, step = 'Working', ended } = task;
    return (
      ended ?? {
        title,
        body: (
          <>
            <Heading kicker={section} title={title} />
            <Waiting title={`${step}…`}>
              A large {SECTIONS[section].subject} takes some minutes. It goes on if you leave this
              page.
            </Waiting>
          </>
        ),
      }
    );
  });
}
