import { createHash } from 'node:crypto';
import type { Context } from '../context.js';
import type { RunName } from '../domain/run.js';
import { type MailServer, isLive, submitMail } from '../notifications/mail/smtp.js';
import { findPlan } from '../plans/review.js';
import { plansAwaitingApproval } from '../plans/waiting-plans.js';
import type { Queryable } from '../platform/database.js';
import { dueNotice, settleNotice, takeNotice } from './notice-queue.js';
import { requireRequest } from './requests.js';

interface Waiting extends Pick<RunName, 'series'> {
  kind: string;
  period: string | null;
  madeBy: string;
}

/** Tells one approver of one thing that waits, at most once. False if no notice is due. */
export async function sendNotice(
  { database, settings }: Pick<Context, 'database' | 'settings'>,
  server: MailServer,
): Promise<boolean> {
  const notice = await dueNotice(database);
  if (notice === undefined) return false;
  const { subject: id, email } = notice;
  const waiting = notice.isApprover ? await findWaiting(database, id) : undefined;
  const live = await isLive(database);
  if (!(await takeNotice(database, notice))) return true;
  if (waiting === undefined) {
    await settleNotice(database, notice, 'dropped');
    return true;
  }

  const { kind, series, period, madeBy } = waiting;
  const what = `${kind} for ${series}${period === null ? '' : ` ${period}`}`;
  const consoleUrl = settings.BILLONCE_CONSOLE_URL;
  const where = consoleUrl
    ? `${consoleUrl}/${kind === 'plan' ? 'plans' : 'requests'}/${id}`
    : `billonce approvals show ${id}`;
  const { status, detail } = await submitMail(server, live, {
    id: createHash('sha256').update(`${id} ${email}`).digest('hex').slice(0, 32),
    to: email,
    subject: `To approve: a ${what}`,
    text: `A ${what}, made by ${madeBy}, waits for approval. To see it, and approve or reject it:\n\n${where}\n`,
  });
  await settleNotice(database, notice, status === 'deferred' ? 'waiting' : status);
  if (status === 'deferred') throw new Error(detail ?? 'The mail server put it off.');
  return true;
}

async function findWaiting(database: Queryable, id: string): Promise<Waiting | undefined> {
  if (!id.startsWith('plan_')) {
    const request = await requireRequest(database, id);
    return request.status === 'waiting' ? request : undefined;
  }
  const plan = await findPlan(database, id);
  if (!plan || !(await plansAwaitingApproval(database, plan)).some((each) => each.id === id))
    return undefined;
  return { ...plan, kind: 'plan', madeBy: plan.createdBy };
}
