import { invalid } from './errors.js';
import type { Metadata } from './records.js';

export const MAX_METADATA_KEYS = 50;
export const NO_METADATA: Metadata = Object.freeze({});

/** An empty value deletes its key, and null deletes them all. */
export function mergeMetadata(current: Metadata, changes: Metadata | null | undefined): Metadata {
  if (changes === undefined) return current;
  if (changes === null) return NO_METADATA;
  const entries = Object.entries({ ...current, ...changes }).filter(([, value]) => value !== '');
  if (entries.length > MAX_METADATA_KEYS) {
    throw invalid(`Metadata can have up to ${MAX_METADATA_KEYS} keys.`, { param: 'metadata' });
  }
  return Object.fromEntries(entries);
}
