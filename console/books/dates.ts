import type { DateOptions } from '../../core/index.js';

const NAMES = ['from', 'to', 'timeZone'] as const;

/** A field that is left empty takes the library's default. */
export function datesFrom(fields: URLSearchParams): DateOptions {
  const given = NAMES.map((name) => [name, fields.get(name)?.trim() ?? ''] as const);
  return Object.fromEntries(given.filter(([, value]) => value !== ''));
}

export function booksPath(pathname: string, fields: DateOptions & { currency?: string }): string {
  return `${pathname}?${new URLSearchParams({ ...fields }).toString()}`;
}
