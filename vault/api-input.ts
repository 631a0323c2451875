import { z } from 'zod';
import { ApiError } from './api-error.js';
import { ruleProblem } from './endpoints.js';
import { BILL_KEY, CURRENCY, MAX_AMOUNT_MINOR, PERIOD, STRIPE_ID } from './formats.js';
import { type GrantRequest, MAX_BILLS_PER_PAGE } from './protocol.js';

const MAX_PROBLEMS_SHOWN = 10;

const name = z.string().regex(/^[\w.:@+-]{1,200}$/, 'must be letters, digits or . : @ + - _');
const label = z.string().regex(/^\P{C}{1,200}$/u, 'must be 1 to 200 printable characters');
const stripeId = z.string().regex(STRIPE_ID, 'must be a Stripe id');
const billKey = z.string().regex(BILL_KEY, 'must be letters, digits or . : / @ + - _');
const currency = z.string().regex(CURRENCY, 'must be three lower-case letters');
const caps = z.record(currency, z.int('must be a whole number of minor units').nonnegative());
const expiry = z.iso
  .datetime({ offset: true, error: 'must be a time such as 2027-02-19T23:59:59Z' })
  .refine((time) => !(Date.parse(time) <= Date.now()), 'is in the past');

const endpoint = z.string().superRefine((line, context) => {
  const problem = ruleProblem(line);
  if (problem !== undefined) context.addIssue(problem);
});

const dollars = z
  .number()
  .max(MAX_AMOUNT_MINOR)
  .refine((usd) => /^\d+(?:\.\d\d?)?$/.test(String(usd)), 'must be dollars and whole cents');

export const pathInput = z.object({ id: name });

/** Strict, since a misspelt limit would otherwise be no limit. */
export const keyInput = z.strictObject({
  vendor: z.literal('stripe').optional(),
  label: label.default('unlabelled'),
  allowed_endpoints: z.array(endpoint).min(1).max(100),
  expires_at: expiry.optional(),
  daily_usd_cap: dollars.optional(),
  lifetime_caps: caps.optional(),
  per_customer_caps: caps.optional(),
  allow_repeat_payments: z.boolean().optional(),
  refuse_random_idempotency_keys: z.boolean().optional(),
});

const grantInput = z.strictObject({
  kind: z.enum(['payments', 'refunds']),
  expires_at: expiry,
  label: label.optional(),
  series: z
    .string()
    .regex(/^[^:]+$/, 'must hold no colon')
    .optional(),
  period: z.string().regex(PERIOD, 'must be like 2027-01, 2027-W03 or 2027-01-15').optional(),
});

/** The id `SERIES:YYYY-MM` names its series and month by itself. */
export function readGrant(grantId: string, body: unknown): GrantRequest {
  const request = read(grantInput, body);
  if (request.series === undefined && request.period === undefined) {
    const [, series, period] = /^([^:]+):(\d{4}-\d{2})$/.exec(grantId) ?? [];
    return { ...request, series, period };
  }
  if (request.series && request.period && grantId === `${request.series}:${request.period}`) {
    return request;
  }
  throw new ApiError(
    'invalid_request',
    'Give series and period together, with the id SERIES:PERIOD.',
  );
}

const bill = z.object({
  key: billKey,
  customer: stripeId,
  amount: z.int().positive().max(MAX_AMOUNT_MINOR),
  currency,
  payment_intent: stripeId.optional(),
});

/** The length is checked first, so that a page that is too long is refused without being read. */
const page = z.array(z.unknown()).max(MAX_BILLS_PER_PAGE);

export const billsInput = z.strictObject({
  bills: page
    .pipe(z.array(bill))
    .refine((all) => new Set(all.map(({ key }) => key)).size === all.length, 'repeat a key'),
});

export const withdrawalInput = z.strictObject({ keys: page.pipe(z.array(billKey)) });

export const ceilingInput = z.strictObject({
  caps,
  period_length: z.enum(['month', 'week', 'day']).optional(),
});

export const pageInput = z.strictObject({
  limit: z.coerce.number().int().min(1).max(MAX_BILLS_PER_PAGE).default(100),
  starting_after: billKey.optional(),
});

export const auditInput = pageInput.extend({
  starting_after: z.uuid().optional(),
  key_id: name.optional(),
  customer: stripeId.optional(),
  only: z.enum(['refused', 'duplicates']).optional(),
});

export function read<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, MAX_PROBLEMS_SHOWN)
    .map(({ path, message }) => `${path.join('.') || 'request'}: ${message}`);
  throw new ApiError('invalid_request', problems.join('; '));
}
