// Form values arrive as strings. These schemas read them as Stripe does.
import { z } from 'zod';
import { type ApiError, invalid } from '../model/errors.js';
import { MAX_METADATA_KEYS } from '../model/metadata.js';

const NOT_AN_INTEGER = 'not an integer';

export const id = z.string().min(1);
export const flag = z.stringbool({ truthy: ['true'], falsy: ['false'] });
export const currency = z.string().toLowerCase();
export const integer = z
  .string()
  .regex(/^-?\d+$/, NOT_AN_INTEGER)
  .transform(Number);

/** An empty value unsets the field. */
export function text(maxLength: number): z.ZodOptional<z.ZodType<string | null>> {
  return z
    .string()
    .max(maxLength)
    .transform((value) => value || null)
    .optional();
}

/** `a[0]=x` and `a[]=x` are both parsed into objects, since `metadata[0]` is no array. */
export function list<T>(item: z.ZodType<T>, maxLength = 100): z.ZodOptional<z.ZodType<T[]>> {
  const values = (raw: unknown): unknown =>
    typeof raw === 'object' && raw !== null ? Object.values(raw).flat() : raw;
  return z.preprocess(values, z.array(item).max(maxLength)).optional();
}

export const metadata = z
  .preprocess(
    (raw) => (raw === '' ? null : raw),
    z
      .record(z.string().max(40), z.string().max(500))
      .refine((entries) => Object.keys(entries).length <= MAX_METADATA_KEYS, 'too many keys')
      .nullable(),
  )
  .optional();

const bound = integer.optional();

export const paging = {
  limit: integer.pipe(z.number().min(1).max(100)).default(10),
  starting_after: id.optional(),
  ending_before: id.optional(),
  created: z
    .union([
      integer.transform((exact) => ({ gte: exact, lte: exact })),
      z.strictObject({ gt: bound, gte: bound, lt: bound, lte: bound }),
    ])
    .optional(),
};

function bracketed([first, ...rest]: PropertyKey[]): string {
  return String(first) + rest.map((key) => `[${String(key)}]`).join('');
}

function toApiError(issues: z.core.$ZodIssue[], raw: object): ApiError {
  const unknown = issues.find((issue) => issue.code === 'unrecognized_keys');
  if (unknown) {
    const param = bracketed([...unknown.path, ...unknown.keys.slice(0, 1)]);
    const code =
      param === 'payment_method_types'
        ? 'payment_method_types_no_longer_supported'
        : 'parameter_unknown';
    return invalid(`Received unknown parameter: ${param}`, { code, param });
  }
  const { path, message } = issues[0] as z.core.$ZodIssue;
  const param = bracketed(path);
  if (path.length === 1 && !(param in raw)) {
    return invalid(`Missing required param: ${param}.`, { code: 'parameter_missing', param });
  }
  const code = message === NOT_AN_INTEGER ? 'parameter_invalid_integer' : undefined;
  return invalid(`Invalid ${param}: ${message}`, { code, param });
}

export function parseParams<T>(schema: z.ZodType<T>, raw: object): T {
  const result = schema.safeParse(raw);
  if (!result.success) throw toApiError(result.error.issues, raw);
  return result.data;
}
