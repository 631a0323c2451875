import { setTimeout as sleep } from 'node:timers/promises';
import { type ActorOptions, type CallOptions, showsToken } from '../call.js';
import { type Connections, type Service, withConnections } from '../connections.js';
import { type Role, hasRole, needsApprover } from '../domain/roles.js';
import { actor } from '../platform/actor.js';
import type { Queryable } from '../platform/database.js';
import { Refusal, type RefusalCode } from '../platform/errors.js';
import type { User } from './queries.js';

/** The least role for an act. A stop takes an operator, but needs no token even under the rule. */
export type Authority = Role | 'stop';

export interface Caller {
  actor: string;
  reason?: string;
  /** Undefined if no token was shown. */
  user?: User;
  /** Whether what they ask for must wait for someone else's approval. */
  needsApprover: boolean;
}

const TOKEN_TIMEOUT_MS = 2000;
const DENIALS: RefusalCode[] = ['unauthenticated', 'forbidden', 'invalid_options'];

/** `withConnections` for a call that changes something. It settles who acts, and that they may. */
export function withAuthority<Result>(
  authority: Authority,
  needs: readonly Service[],
  options: ActorOptions & CallOptions,
  work: (connections: Connections, caller: Caller) => Promise<Result>,
): Promise<Result> {
  const isStop = authority === 'stop';
  async function asCaller(connections: Connections, user: User | undefined): Promise<Result> {
    const twoPeople = !isStop && (await needsTwoPeople(connections.database));
    if (user) {
      if (options.actor !== undefined) {
        const message = "With a token, the actor is the token's user. Leave `actor` out.";
        throw new Refusal(message, [], 'invalid_options');
      }
      requireRole(user, isStop ? 'operator' : authority);
    } else if (twoPeople) {
      throw new Refusal(
        'The two-person rule is on, so this needs your personal token. Set BILLONCE_TOKEN.',
        [],
        'unauthenticated',
      );
    }
    return work(connections, {
      actor: user?.email ?? options.actor ?? actor(),
      reason: options.reason,
      user,
      needsApprover: needsApprover({ user, twoPeople }),
    });
  }
  return withConnections(needs, options, asCaller, { isStop });
}

/** For a stop that must work with the ledger down. It needs no token, so one that cannot be checked soon passes. */
export async function checkTokenToStop(options: ActorOptions & CallOptions): Promise<void> {
  if (!showsToken(options)) return;
  const checking = withAuthority('stop', ['database'], options, () => Promise.resolve());
  await Promise.race([checking, sleep(TOKEN_TIMEOUT_MS, undefined, { ref: false })]).catch(
    (error: unknown) => {
      if (error instanceof Refusal && DENIALS.includes(error.code)) throw error;
    },
  );
}

/** A caller with no token has been let in because the rule is off, and may do anything. */
export function requireRole(user: User | undefined, least: Role): void {
  if (user === undefined || hasRole(user, least)) return;
  throw new Refusal(
    `This takes the role ${least}, and ${user.email} has the role ${user.role}. An admin can change that.`,
    [],
    'forbidden',
  );
}

export async function needsTwoPeople(database: Queryable): Promise<boolean> {
  const { rows } = await database.query<{ on: boolean }>(
    'SELECT billonce.needs_two_people() AS on',
  );
  return rows[0]?.on === true;
}
