import {
  ACCOUNT_ROLES,
  type AccountRole,
  type Accounts,
  JOURNAL_FORMATS,
  type JournalFormat,
  PROGRAM_NAMES,
} from '../../core/domain/journals.js';
import { Refusal, setAccounts, showAccounts } from '../../core/index.js';
import { Rejection } from '../error-page.js';
import { Confirmation, Field, Heading, Notice } from '../parts/index.js';
import { type Route, type View, type Visit, get, post } from '../route.js';

const HINTS: Record<JournalFormat, string> = {
  xero: 'Give each account’s code. Xero’s journals cannot post to a bank account or to receivables.',
  quickbooks: 'Give each account’s name, and a subaccount as Parent:Child.',
  hledger: 'Give each account’s full name, such as assets:stripe.',
};

function formatOf({ params }: Visit): JournalFormat {
  const format = JOURNAL_FORMATS.find((known) => known === params.format);
  if (format) return format;
  throw new Rejection(404, 'billonce writes no journal for that program.');
}

function accountsView(format: JournalFormat, accounts: Accounts, refusal?: Refusal): View {
  const title = `Accounts in ${PROGRAM_NAMES[format]}`;
  return {
    title,
    status: refusal && 400,
    body: (
      <>
        <Heading kicker="Books" title={title} lead={HINTS[format]} />
        {refusal && (
          <Notice tone="bad">
            {refusal.message}
            <ul>
              {refusal.problems.map((problem) => (
                <li>{problem}</li>
              ))}
            </ul>
          </Notice>
        )}
        <Confirmation action={`/books/accounts/${format}`} button="Save" back="/books">
          {Object.entries(accounts).map(([role, name]) => (
            <Field
              label={`${ACCOUNT_ROLES[role as AccountRole]} (${role})`}
              name={role}
              value={name}
              required
            />
          ))}
        </Confirmation>
      </>
    ),
  };
}

export const accountRoutes: Route[] = [
  get('/books/accounts/:format', 'approver', async (visit) => {
    const format = formatOf(visit);
    return accountsView(format, await showAccounts(format, visit.call));
  }),
  post('/books/accounts/:format', 'approver', async (visit) => {
    const format = formatOf(visit);
    const roles = Object.keys(await showAccounts(format, visit.call));
    const accounts = Object.fromEntries(roles.map((role) => [role, visit.form.get(role) ?? '']));
    try {
      await setAccounts(format, { ...visit.call, accounts });
    } catch (error) {
      if (!(error instanceof Refusal) || error.code !== 'invalid_options') throw error;
      return accountsView(format, accounts, error);
    }
    return { redirect: '/books', message: `The accounts in ${PROGRAM_NAMES[format]} are saved.` };
  }),
];
