import { isMailOn } from '../notifications/mail/queue.js';
import type { Queryable } from '../platform/database.js';

export interface Notice {
  /** The id of a plan or a request. */
  subject: string;
  email: string;
}

/** Has a worker tell each user who may approve this plan or request, unless they have been told. */
export async function queueNotices(database: Queryable, subject: string): Promise<void> {
  if (!(await isMailOn(database))) return;
  await database.query(
    `INSERT INTO billonce.approval_notices (subject, email)
     SELECT $1, email FROM billonce.approvers, (
       SELECT makers FROM billonce.plans WHERE id = $1
       UNION ALL SELECT ARRAY[made_by] FROM billonce.approval_requests WHERE id = $1) AS waiting
     WHERE billonce.second_person_problem(makers, email) IS NULL
       -- The same rows, planned again while they wait, are no news.
       AND email NOT IN (
         SELECT email FROM billonce.plans AS ours JOIN billonce.plans AS earlier USING (series, period, digest)
         JOIN billonce.approval_notices ON subject = earlier.id COLLATE "C" AND status = 'sent'
         WHERE ours.id = $1 AND earlier.rejected_by IS NULL AND NOT EXISTS (
           SELECT FROM billonce.run_events JOIN billonce.runs ON runs.id = run_id
           WHERE (series, period, action) = (ours.series, ours.period, 'approved') AND at > earlier.created_at))
     ON CONFLICT DO NOTHING`,
    [subject],
  );
}

export async function dueNotice(
  database: Queryable,
): Promise<(Notice & { isApprover: boolean }) | undefined> {
  const { rows } = await database.query<Notice & { isApprover: boolean }>(
    `SELECT subject, email, email IN (SELECT email FROM billonce.approvers) AS "isApprover"
     FROM billonce.approval_notices WHERE status = 'waiting' AND due_at <= now() ORDER BY due_at LIMIT 1`,
  );
  return rows[0];
}

/** Commits it as `unknown`, so that it is never sent twice. False if another worker has it. */
export async function takeNotice(
  database: Queryable,
  { subject, email }: Notice,
): Promise<boolean> {
  const { rowCount } = await database.query(
    `UPDATE billonce.approval_notices SET status = 'unknown'
     WHERE (subject, email, status) = ($1, $2, 'waiting')`,
    [subject, email],
  );
  return rowCount === 1;
}

/** One that is `waiting` again falls due in a minute. */
export async function settleNotice(
  database: Queryable,
  { subject, email }: Notice,
  status: 'waiting' | 'unknown' | 'sent' | 'refused' | 'dropped',
): Promise<void> {
  await database.query(
    `UPDATE billonce.approval_notices SET status = $3, due_at = now() + interval '1 minute'
     WHERE (subject, email) = ($1, $2)`,
    [subject, email, status],
  );
}
