import { z } from 'zod';
import { type CallOptions, checkOptions, checkRequired } from '../../call.js';
import { withConnections } from '../../connections.js';
import {
  type AccountRole,
  type Accounts,
  JOURNAL_FORMATS,
  type JournalFormat,
  PROGRAM_NAMES,
} from '../../domain/journals.js';
import { type Queryable, inTransaction } from '../../platform/database.js';
import { Refusal } from '../../platform/errors.js';
import { recordAct } from '../../users/audit-events.js';
import { withAuthority } from '../../users/authority.js';
import { DEFAULT_ACCOUNTS, problemsWith } from './account-names.js';

export interface SetAccountsOptions extends CallOptions {
  /** Null puts a name back to its default. One that is left out stays as it is. */
  accounts: Partial<Record<AccountRole, string | null>>;
  /** Who is asking, for the record. By default, the system's user and host. */
  actor?: string;
}

const FORMAT = z.enum(JOURNAL_FORMATS);
const CHANGES = z.record(z.string(), z.string().max(500).nullable());

export function showAccounts(format: JournalFormat, options: CallOptions = {}): Promise<Accounts> {
  checkRequired({ format }, { format: FORMAT });
  checkOptions(options, {});
  return withConnections(['database'], options, ({ database }) => readAccounts(database, format));
}

export function setAccounts(format: JournalFormat, options: SetAccountsOptions): Promise<Accounts> {
  checkRequired({ format, ...options }, { format: FORMAT, accounts: CHANGES });
  checkOptions(options, { accounts: CHANGES, actor: z.string() });
  const changes = Object.fromEntries(
    Object.entries(options.accounts).map(([role, name]) => [
      role,
      name?.trim() ?? DEFAULT_ACCOUNTS[format][role as AccountRole] ?? '',
    ]),
  );
  return withAuthority('approver', ['database'], options, ({ database }, caller) =>
    inTransaction(database, async (transaction) => {
      // The names are checked against each other, so two changes take turns.
      await transaction.query('LOCK billonce.journal_accounts IN EXCLUSIVE MODE');
      const accounts = { ...(await readAccounts(transaction, format)), ...changes };
      const problems = problemsWith(format, accounts);
      if (problems.length > 0) {
        const message = `Nothing was changed. Fix these names for ${PROGRAM_NAMES[format]}:`;
        throw new Refusal(message, problems, 'invalid_options');
      }
      await transaction.query(
        `INSERT INTO billonce.journal_accounts SELECT $1, key, value FROM jsonb_each_text($2)
         ON CONFLICT (format, role) DO UPDATE SET name = excluded.name`,
        [format, changes],
      );
      await recordAct(transaction, caller, 'accounts changed', { subject: PROGRAM_NAMES[format] });
      return accounts;
    }),
  );
}

export async function readAccounts(database: Queryable, format: JournalFormat): Promise<Accounts> {
  const { rows } = await database.query<{ accounts: Accounts | null }>(
    'SELECT json_object_agg(role, name) AS accounts FROM billonce.journal_accounts WHERE format = $1',
    [format],
  );
  return { ...DEFAULT_ACCOUNTS[format], ...rows[0]?.accounts };
}
