import { z } from 'zod';
import { NUMBER_FORMATS } from '../domain/decimal.js';
import { loadLayout } from '../sources/given-layout.js';
import { COLUMN_ROLES, DATE_FORMATS, FILE_FORMATS, type ReadOptions } from '../sources/types.js';
import { OVERRIDE_NAMES } from './guards.js';

/** The planning options that `plan` and schedules share, as the library checks them. */

export const READ_OPTIONS = z
  .strictObject({
    columns: z.partialRecord(z.enum(COLUMN_ROLES), z.string().optional()),
    currency: z.string(),
    numberFormat: z.enum(NUMBER_FORMATS),
    dateFormat: z.enum(DATE_FORMATS),
    amountUnit: z.enum(['major', 'minor']),
    // `withLayoutLoaded` checks the rest, with better messages than a union gives.
    layout: z.union([z.string().min(1), z.looseObject({})]),
    amountBelongsToInvoice: z.boolean(),
    match: z.discriminatedUnion('by', [
      z.strictObject({ by: z.enum(['id', 'email', 'name']) }),
      z.strictObject({ by: z.literal('metadata'), key: z.string() }),
    ]),
    format: z.enum(FILE_FORMATS),
    sheet: z.string(),
    encoding: z.string(),
  } satisfies Record<keyof ReadOptions, z.ZodType>)
  .partial();

/** Holds a layout file's contents in place of its path, so that a worker needs no file. */
export function withLayoutLoaded(reading: ReadOptions = {}): ReadOptions {
  return reading.layout === undefined
    ? reading
    : { ...reading, layout: loadLayout(reading.layout) };
}

export const OVERRIDE_OPTIONS = Object.fromEntries(
  OVERRIDE_NAMES.map((name) => [name, z.boolean()]),
);
