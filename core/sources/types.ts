import type { NumberFormat } from '../domain/decimal.js';
import type { Description } from './description.js';
import type { ColumnRole, DateFormat } from './roles.js';

export * from './roles.js';

/** A row from an app: keys are column names, as in a file's header. */
export type SourceRecord = Readonly<Record<string, unknown>>;

export type Source =
  /** A plan records `name` as its source, where the path is only a temporary one. */
  | { kind: 'file'; path: string; name?: string }
  | { kind: 'stdin' }
  | { kind: 'sql'; url: string; query: string }
  | { kind: 'rows'; rows: Iterable<SourceRecord> | AsyncIterable<SourceRecord> };

export const FILE_FORMATS = ['csv', 'tsv', 'xlsx', 'json', 'jsonl'] as const;
export type FileFormat = (typeof FILE_FORMATS)[number];

/** What the customer column is compared with in Stripe. */
export type Match = { by: 'id' | 'email' | 'name' } | { by: 'metadata'; key: string };

/** Plain JSON, because schedules store it. What is left out is taken from the source. */
export interface ReadOptions {
  /** A description of the source, or the name of a known one. */
  layout?: Description | string;
  /** Column names by role. `none` says that the source has no such column. */
  columns?: Partial<Record<ColumnRole, string>>;
  /** For rows that name none. */
  currency?: string;
  numberFormat?: NumberFormat;
  dateFormat?: DateFormat;
  amountUnit?: 'major' | 'minor';
  amountBelongsToInvoice?: boolean;
  match?: Match;
  format?: FileFormat;
  sheet?: string;
  encoding?: string;
}

/** Why an invoice is no longer owed. A credit note that has been used up is `paid`. */
export type Settlement = 'paid' | 'voided' | 'written off' | 'refunded';

export interface SourceRow {
  /** The line of a text file, the row of a sheet, or the place in a list or query result, from 1. */
  line: number;
  customer: string;
  /**
   * May be zero, or below Stripe's minimum. Negative for an open credit note, which always has a
   * reference. A settled row has 0 where its amount is negative or unreadable.
   */
  amountMinor: number;
  /** `xxx`, ISO's code for none, on a settled row that has a reference and no readable currency. */
  currency: string;
  /** A settled row is never charged. It says that the invoice is to be collected no longer. */
  settled: Settlement | null;
  reference: string | null;
  /** The id that the source's own system has for the invoice, beside its reference. */
  sourceId: string | null;
  taxMinor: number | null;
  /** `YYYY-MM-DD`. */
  issuedOn: string | null;
  dueOn: string | null;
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
  /** The name of the known layout that the source was read by. */
  layout?: string;
  match: Match;
  /** The amount is the whole invoice's, so a repeated reference counts once. */
  amountBelongsToInvoice: boolean;
  /** The amount is what is still due, and not the invoice's total. */
  amountIsBalance: boolean;
  /** Why the due dates cannot be relied on, if so, as whole sentences. */
  dueDateProblem?: string;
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
