import {
  type AccountRole,
  type Accounts,
  type JournalFormat,
  PROGRAM_NAMES,
} from '../../domain/journals.js';
import { plain } from '../../platform/inert-text.js';

/** Xero's codes are words, since a number could be one of the user's unrelated accounts. */
export const DEFAULT_ACCOUNTS: Record<JournalFormat, Accounts> = {
  xero: {
    clearing: 'STRIPE',
    payments: 'STRIPEPAID',
    refunds: 'STRIPEREF',
    disputes: 'STRIPEDISP',
    fees: 'STRIPEFEE',
    tax: 'STRIPETAX',
    payouts: 'STRIPEOUT',
    others: 'STRIPEOTH',
    unknown: 'STRIPESUSP',
    taxRate: 'Tax Exempt',
  },
  quickbooks: {
    clearing: 'Stripe Clearing',
    payments: 'Stripe Invoice Receipts',
    refunds: 'Stripe Refunds',
    disputes: 'Stripe Disputes',
    fees: 'Stripe Fees',
    tax: 'Tax on Stripe Fees',
    payouts: 'Stripe Payouts in Transit',
    others: 'Stripe Other Receipts',
    unknown: 'Stripe Suspense',
  },
  hledger: {
    clearing: 'assets:stripe',
    payments: 'assets:receivable',
    refunds: 'revenues:refunds',
    disputes: 'expenses:disputes',
    fees: 'expenses:stripe:fees',
    tax: 'expenses:stripe:tax',
    payouts: 'assets:bank',
    others: 'revenues:other',
    unknown: 'equity:suspense',
    opening: 'equity:opening',
  },
};

/** What a name must not match, and why. */
type Rule = [forbidden: RegExp, problem: string];

const FORMULA: Rule = [/^[=+\-@＝＋－＠]/, 'would be read as a formula by a spreadsheet'];
const EMPTY_PART: Rule = [/^:|:\s*:|:$/, 'has nothing on one side of a colon'];

const RULES: Record<JournalFormat | 'taxRate', Rule[]> = {
  xero: [[/^.{11}|\s/u, 'is not an account code: give the code, of up to 10 characters'], FORMULA],
  taxRate: [[/^.{51}/u, 'is longer than 50 characters'], FORMULA],
  quickbooks: [
    [/[^:]{101}/u, 'has a part longer than 100 characters'],
    [/(:.*){5}/, 'has more than five levels'],
    [/"/, 'has a quotation mark'],
    [
      /^(accounts receivable|debtors)( \(A\/R\))?(:|$)/i,
      'needs a customer on each line, and the journal has only sums: name a current asset account',
    ],
    EMPTY_PART,
    FORMULA,
  ],
  hledger: [
    [/\s\s/, 'has two spaces in a row, which end an account name'],
    [/;/, 'has a semicolon, which starts a comment'],
    [/^[([*!#]/, 'starts with a mark that changes what a posting means'],
    EMPTY_PART,
  ],
};

/** Each name that the program could not take, or that would make the journal wrong. */
export function problemsWith(format: JournalFormat, accounts: Accounts): string[] {
  const roles = Object.keys(DEFAULT_ACCOUNTS[format]);
  return (Object.entries(accounts) as [AccountRole, string][]).flatMap(([role, name]) => {
    if (!roles.includes(role)) {
      return `${PROGRAM_NAMES[format]} has no "${plain(role)}". Choose among ${roles.join(', ')}`;
    }
    const problem = problemWith(format, role, name, accounts);
    return problem ? `${role}: "${plain(name)}" ${problem}` : [];
  });
}

function problemWith(
  format: JournalFormat,
  role: AccountRole,
  name: string,
  { clearing }: Accounts,
): string | undefined {
  if (name === '') return 'is empty';
  if (plain(name) !== name) return 'has a control character or a secret';
  if (
    role !== 'clearing' &&
    `${name}:`.toLowerCase().startsWith(`${clearing ?? ''}:`.toLowerCase())
  ) {
    return "is the clearing account or under it, which would then not equal Stripe's balance";
  }
  return RULES[role === 'taxRate' ? role : format].find(([forbidden]) => forbidden.test(name))?.[1];
}
