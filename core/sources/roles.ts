/** Whether `01/02/2027` is in February or in January. */
export const DATE_FORMATS = ['day-first', 'month-first'] as const;
export type DateFormat = (typeof DATE_FORMATS)[number];

/** What a source says of an invoice that does not change what is owed. */
const FACT_ROLES = ['tax', 'issueDate', 'dueDate', 'sourceId'] as const;
export type FactRole = (typeof FACT_ROLES)[number];

export const COLUMN_ROLES = [
  'customer',
  'amount',
  'currency',
  'reference',
  'description',
  'status',
  'paymentMethod',
  'mandate',
  'statementSuffix',
  'receiptEmail',
  ...FACT_ROLES,
] as const;
export type ColumnRole = (typeof COLUMN_ROLES)[number];
