import { z } from 'zod';
import { NUMBER_FORMATS } from '../domain/decimal.js';
import { descriptionSchema } from '../sources/description.js';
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
    layout: z.union([z.string().min(1), descriptionSchema]),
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

export const OVERRIDE_OPTIONS = Object.fromEntries(
  OVERRIDE_NAMES.map((name) => [name, z.boolean()]),
);
