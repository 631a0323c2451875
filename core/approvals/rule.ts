import { z } from 'zod';
import { type CallOptions, REASON, checkOptions, checkRequired } from '../call.js';
import { withConnections } from '../connections.js';
import type { Queryable } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { countUsers } from '../users/queries.js';
import { asAdmin } from '../users/users.js';

export interface Rule {
  /** Whoever made a plan, release, refund or ceiling may not approve it. */
  twoPeople: boolean;
  changedBy: string | null;
  changedAt: Date | null;
}

export interface SetRuleOptions extends CallOptions {
  twoPeople: boolean;
  reason?: string;
}

export function showRule(options: CallOptions = {}): Promise<Rule> {
  checkOptions(options, {});
  return withConnections(['database'], options, ({ database }) => currentRule(database));
}

export function setRule(options: SetRuleOptions): Promise<Rule> {
  checkRequired(options, { twoPeople: z.boolean() });
  checkOptions(options, { twoPeople: z.boolean(), reason: REASON });
  const { twoPeople } = options;
  return asAdmin(options, async (transaction, { actor, reason, user }) => {
    const rule = await currentRule(transaction);
    if (rule.twoPeople === twoPeople) return rule;
    // Under the rule only an admin makes the first tokens, so one must be able to act already.
    if (user === undefined) {
      const message = "Turning the rule on takes an admin's token. Set BILLONCE_TOKEN.";
      throw new Refusal(message, [], 'unauthenticated');
    }
    if (twoPeople && (await countUsers(transaction, ['operator', 'approver', 'admin'])) < 2) {
      throw new Refusal('Nothing could be approved. First add a second user who is not a viewer.');
    }
    await transaction.query(
      'INSERT INTO billonce.rule_changes (two_people, actor, reason) VALUES ($1, $2, $3)',
      [twoPeople, actor, reason],
    );
    return currentRule(transaction);
  });
}

async function currentRule(database: Queryable): Promise<Rule> {
  const { rows } = await database.query<Rule>(
    `SELECT two_people AS "twoPeople", actor AS "changedBy", at AS "changedAt"
     FROM billonce.rule_changes ORDER BY id DESC LIMIT 1`,
  );
  return rows[0] ?? { twoPeople: false, changedBy: null, changedAt: null };
}
