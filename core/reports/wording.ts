import { plural } from '../platform/counts.js';

/** Words that the terminal and the page share. */

/** To the second, in UTC: `2027-01-31 09:30:00`. */
export function formatTime(at: Date): string {
  return at.toISOString().slice(0, 19).replace('T', ' ');
}

/** A sentence on the rows that the reader left out, if it left any. */
export function describeIgnored(ignored: Record<string, number>): string[] {
  const parts = Object.entries(ignored).map(([why, rows]) => `${plural(rows, 'row')} (${why})`);
  return parts.length > 0 ? [`Not charged: ${parts.join(', ')}.`] : [];
}
