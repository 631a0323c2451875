import { z } from 'zod';
import {
  type CallOptions,
  DEFAULT_PAGE_SIZE,
  PAGE_OPTIONS,
  type Page,
  type PageOptions,
  checkOptions,
  checkRequired,
  pageFrom,
} from '../call.js';
import { withConnections } from '../connections.js';
import { ROLES, type Role } from '../domain/roles.js';
import { type Transaction, inTransaction } from '../platform/database.js';
import { Refusal } from '../platform/errors.js';
import { recordAct } from './audit-events.js';
import { type Caller, requireRole, withAuthority } from './authority.js';
import { emailFrom } from './email.js';
import {
  type User,
  countUsers,
  insertUser,
  lockUsers,
  markRemoved,
  requireUser,
  updateUser,
  usersAfter,
} from './queries.js';

export interface UserOptions extends CallOptions {
  role?: Role;
  name?: string;
}

const USER_OPTIONS = { role: z.enum(ROLES), name: z.string().trim().min(1).max(200) };

export function addUser(address: string, options: UserOptions & { role: Role }): Promise<User> {
  const email = emailFrom(address);
  checkRequired(options, { role: USER_OPTIONS.role });
  checkOptions(options, USER_OPTIONS);
  const { role, name } = options;
  return asAdmin(options, async (transaction, caller) => {
    const user = await insertUser(transaction, { email, role, name });
    if (!user) throw new Refusal(`${email} is a user already. Change their role instead.`);
    await recordAct(transaction, caller, 'user added', { subject: email, detail: role });
    return user;
  });
}

export function listUsers(options: PageOptions & CallOptions = {}): Promise<Page<User>> {
  checkOptions(options, PAGE_OPTIONS);
  const { limit = DEFAULT_PAGE_SIZE, after = '' } = options;
  return withConnections(['database'], options, async ({ database }, user) => {
    requireRole(user, 'admin');
    return pageFrom(await usersAfter(database, after, limit + 1), limit, ({ email }) => email);
  });
}

export function changeUser(address: string, options: UserOptions): Promise<User> {
  const email = emailFrom(address);
  checkOptions(options, USER_OPTIONS);
  return asAdmin(options, async (transaction, caller) => {
    const before = await requireUser(transaction, email);
    const user = {
      ...before,
      role: options.role ?? before.role,
      name: options.name ?? before.name,
    };
    if (user.role !== 'admin') await refuseLastAdmin(transaction, before);
    await updateUser(transaction, user);
    const detail = user.role === before.role ? undefined : `${before.role} to ${user.role}`;
    await recordAct(transaction, caller, 'user changed', { subject: email, detail });
    return user;
  });
}

export function removeUser(address: string, options: CallOptions = {}): Promise<User> {
  const email = emailFrom(address);
  checkOptions(options, {});
  return asAdmin(options, async (transaction, caller) => {
    const user = await requireUser(transaction, email);
    await refuseLastAdmin(transaction, user);
    await markRemoved(transaction, email);
    await recordAct(transaction, caller, 'user removed', { subject: email });
    return user;
  });
}

export function currentUser(options: CallOptions = {}): Promise<User | null> {
  checkOptions(options, {});
  return withConnections(['database'], options, (_, user) => Promise.resolve(user ?? null));
}

export function asAdmin<Result>(
  options: CallOptions,
  change: (transaction: Transaction, caller: Caller) => Promise<Result>,
): Promise<Result> {
  return withAuthority('admin', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      await lockUsers(transaction);
      return change(transaction, caller);
    }),
  );
}

async function refuseLastAdmin(transaction: Transaction, { email, role }: User): Promise<void> {
  if (role !== 'admin' || (await countUsers(transaction, ['admin'])) > 1) return;
  throw new Refusal(`${email} is the last admin. Make someone else an admin first.`);
}
