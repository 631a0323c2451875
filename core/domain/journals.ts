/** The accounting programs that billonce writes journals for, and the accounts that those post to. */

export const JOURNAL_FORMATS = ['xero', 'quickbooks', 'hledger'] as const;
export type JournalFormat = (typeof JOURNAL_FORMATS)[number];

export const PROGRAM_NAMES: Record<JournalFormat, string> = {
  xero: 'Xero',
  quickbooks: 'QuickBooks Online',
  hledger: 'hledger',
};

export const EXPORT_FORMATS = ['json', 'csv', 'html', ...JOURNAL_FORMATS] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** What a CSV file of the books can list. */
export const EXPORT_TABLES = ['transactions', 'cash-application', 'receivables'] as const;
export type ExportTable = (typeof EXPORT_TABLES)[number];

export const ACCOUNT_ROLES = {
  clearing: 'Stripe balance',
  payments: 'Invoices paid',
  refunds: 'Refunds',
  disputes: 'Disputes and returned debits',
  fees: 'Stripe fees',
  tax: 'Tax on Stripe fees',
  payouts: 'Payouts to the bank',
  others: 'Payments and returns outside billonce',
  unknown: 'Other Stripe activity',
  opening: 'Opening balance',
  taxRate: 'Tax rate of every line',
};
export type AccountRole = keyof typeof ACCOUNT_ROLES;

/** Only hledger has `opening`, and only Xero has `taxRate`. */
export type Accounts = Partial<Record<AccountRole, string>>;
