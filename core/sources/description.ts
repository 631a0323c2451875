import { z } from 'zod';
import { NUMBER_FORMATS } from '../domain/decimal.js';
import { COLUMN_ROLES, DATE_FORMATS } from './roles.js';

const text = z.string().min(1).max(500);
const names = z.array(text).max(1_000);
/** Other spellings of one column, of which the first that the source has is taken. */
const spellings = z.union([text, names]);

/** What a value says of its row. `open` raises no objection, and any other column may still. */
const meaningSchema = z.union([
  z.enum(['open', 'part paid', 'paid', 'voided', 'written off', 'refunded', 'draft', 'credit']),
  z.strictObject({ leaveOut: text }),
  z.strictObject({ refuse: text }),
]);
export type Meaning = z.infer<typeof meaningSchema>;

/** How to recognise a source, and what it means. What is left out is inferred, or asked. */
export const descriptionSchema = z
  .strictObject({
    title: text,
    /** The known layout that this one adds to, or `none`. Left out, it is the one recognised. */
    extends: text,
    evidence: z.strictObject({
      restsOn: z.enum(['vendor docs', 'vendor source', 'third parties']),
      urls: names.optional(),
    }),
    recognise: z.strictObject({
      all: z.array(spellings).min(1),
      none: names.optional(),
      /** Case and punctuation count, as between `Amount Due` and `amount_due`. */
      exactly: z.boolean().optional(),
    }),
    /** Why no source of this kind can be billed. */
    refuse: text,
    /** Why a source of this kind cannot be billed if it has several currencies. */
    oneCurrency: text,
    columns: z.partialRecord(z.enum(COLUMN_ROLES), spellings),
    /** By customer column, where neither its name nor its values show it. */
    match: z.record(text, z.string().regex(/^(id|email|name|metadata:.+)$/)),
    /** `minor` is Stripe's unit, and `iso-minor` that of ISO 4217. */
    unit: z.enum(['major', 'minor', 'iso-minor', 'hundredths']),
    amountIs: z.enum(['due', 'total']),
    /** Among rows of one invoice, an `invoice` amount counts once and `line` amounts add up. */
    amountPer: z.enum(['row', 'invoice', 'line']),
    /** Columns of what is paid or credited, which leave the amount due. */
    subtract: names,
    /** For rows that name none. */
    currency: text,
    numberFormat: z.enum(NUMBER_FORMATS),
    dateFormat: z.enum(DATE_FORMATS),
    /** By column, then value. `""` is an empty or zero value, and `"*"` any that is not listed. */
    values: z.record(text, z.record(z.string(), meaningSchema)),
    /** Columns, envelope fields and titles that do not matter. A final `*` matches any ending. */
    ignore: names,
    /** What the fields around a list of records say of its pages. */
    paging: z.record(text, z.enum(['more', 'record count', 'page count', 'page', 'offset'])),
  })
  .partial();
export type Description = z.infer<typeof descriptionSchema>;

/** Lays `patch` over `base`. A name stands for the known layout of that name. */
export function amend(base: Description | string | undefined, patch: Description): Description {
  const under = typeof base === 'string' ? { extends: base } : (base ?? {});
  const values = { ...under.values };
  for (const [column, meanings] of Object.entries(patch.values ?? {})) {
    values[column] = { ...values[column], ...meanings };
  }
  const merged = {
    columns: { ...under.columns, ...patch.columns },
    match: { ...under.match, ...patch.match },
    paging: { ...under.paging, ...patch.paging },
    subtract: [...new Set([...(under.subtract ?? []), ...(patch.subtract ?? [])])],
    ignore: [...new Set([...(under.ignore ?? []), ...(patch.ignore ?? [])])],
    values,
  };
  const filled = Object.entries(merged).filter(([, part]) => Object.keys(part).length > 0);
  return { ...under, ...patch, ...Object.fromEntries(filled) };
}
