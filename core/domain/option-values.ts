/** What the library's options may hold. Every interface offers the same choices. */

export const REPORT_FORMATS = ['csv', 'json', 'html'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

/** A customer can have both a bill and a rejected row, which `set-aside` names. */
export const SKIP_TARGETS = ['bill', 'set-aside'] as const;
export type SkipTarget = (typeof SKIP_TARGETS)[number];

export const MAX_REASON_LENGTH = 500;

/** As a schedule's day, it means the last day of every month. */
export const LAST_DAY = 31;

/** As a weekly schedule's day, these are 1 to 7. */
export const WEEKDAYS = [
  'Monday',
  'Tuesday',
  'Wednesday',
  'Thursday',
  'Friday',
  'Saturday',
  'Sunday',
];

export const SCHEMA_NAMES = ['ledger', 'vault'] as const;
export type SchemaName = (typeof SCHEMA_NAMES)[number];
