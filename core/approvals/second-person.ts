import type { Queryable } from '../platform/database.js';
import { Refusal, type RefusalCode } from '../platform/errors.js';

/** The database decides, in definitions/9_approvals.sql. These are its answers in words. */
const PROBLEMS = {
  maker: ['needs_second_person', 'You had a hand in making this, so someone else must approve it.'],
  unknown_maker: [
    'needs_second_person',
    'It is not known who made this: it, or its schedule, was made with no token. Make it again as a user.',
  ],
  not_an_approver: [
    'forbidden',
    'The two-person rule is on, so only a user who is an approver may approve this.',
  ],
  rejected: ['refused', 'This plan was rejected. Make a new one.'],
  rows_rejected: ['refused', 'a plan of the same rows was rejected'],
  triggered: ['needs_second_person', 'whoever triggered it may not approve it alone'],
  unapproved_ceiling: [
    'needs_second_person',
    "no second person has approved the schedule's ceiling: create the schedule again",
  ],
} satisfies Record<string, [RefusalCode, string]>;

async function refusalFrom(
  database: Queryable,
  query: string,
  values: string[],
): Promise<Refusal | undefined> {
  const { rows } = await database.query<{ problem: keyof typeof PROBLEMS | null }>(query, values);
  const problem = rows[0]?.problem;
  if (!problem) return undefined;
  const [code, message] = PROBLEMS[problem];
  return new Refusal(message, [], code);
}

export function refusalToApprovePlan(
  database: Queryable,
  planId: string,
  approver: string,
): Promise<Refusal | undefined> {
  const query =
    'SELECT billonce.approval_problem(plans, $2) AS problem FROM billonce.plans WHERE id = $1';
  return refusalFrom(database, query, [planId, approver]);
}

export function refusalToApproveRequest(
  database: Queryable,
  maker: string,
  approver: string,
): Promise<Refusal | undefined> {
  const query = 'SELECT billonce.second_person_problem(ARRAY[$1], $2) AS problem';
  return refusalFrom(database, query, [maker, approver]);
}
