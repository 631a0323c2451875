import type { NumberFormat } from '../domain/decimal.js';

/** A row from an app: keys are column names, as in a file's header. */
export type SourceRecord = Readonly<Record<string, unknown>>;

export type Source =
  | { kind: 'file'; path: string }
  | { kind: 'stdin' }
  | { kind: 'sql'; url: string; query: string }
  | { kind: 'rows'; rows: Iterable<SourceRecord> | AsyncIterable<SourceRecord> };

export const FILE_FORMATS = ['csv', 'tsv', 'xlsx', 'json', 'jsonl'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

/** What the customer column is compared with in Stripe. */
export type Match = { by: 'id' | 'email' | 'name' } | { by: 'metadata'; key: string };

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
] as const;
export type ColumnRole = (typeof COLUMN_ROLES)[number];

/** Plain JSON, because schedules store it. What is left out is taken from the source. */
export interface ReadOptions {
  /** Column names by role. `none` says that the source has no such column. */
  columns?: Partial<Record<ColumnRole, string>>;
  /** For rows that name none. */
  currency?: string;
  numberFormat?: NumberFormat;
  amountUnit?: 'major' | 'minor';
  amountBelongsToInvoice?: boolean;
  match?: Match;
  format?: FileFormat;
  sheet?: string;
  encoding?: string;
}

export interface SourceRow {
  /** The line of a text file, the row of a sheet, or the place in a list or query result, from 1. */
  line: number;
  customer: string;
  /** May be zero, or below Stripe's minimum. */
  amountMinor: number;
  currency: string;
  reference: string | null;
  description: string | null;
  paymentMethod: string | null;
  mandate: string | null;
  statementSuffix: string | null;
  receiptEmail: string | null;
  metadata: Record<string, string>;
}

export interface RowProblem {
  line: number;
  cause: string;
}

export interface ReadSummary {
  /** The first thousand. With any at all, no row of the source may be charged. */
  problems: RowProblem[];
  problemCount: number;
  match: Match;
  /** The amount is the whole invoice's, so a repeated reference counts once. */
  amountBelongsToInvoice: boolean;
  /** How many rows are not to be charged, by why: `paid`, `draft`, `voided`. */
  ignored: Record<string, number>;
  /** What was decided while reading, for the plan to show. */
  notes: string[];
}

export interface Reading {
  /** The good rows, in order. Throws a `Refusal` where the whole source is unreadable or ambiguous. */
  batches: AsyncIterable<SourceRow[]>;
  /** Valid once `batches` is drained. */
  summary(): ReadSummary;
}
