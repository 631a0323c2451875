import { PLAN_WORDINGS } from './plan-reasons.js';
import { PAYMENT_WORDINGS } from './payment-reasons.js';

/**
 * Why a bill is as it is. The ledger stores a code with its parameters, and each interface words it.
 * Codes and parameter names are stored, so they never change. Wordings may.
 */

const NO_METHOD = 'the customer has no default payment method';
const NEEDS_NEW_METHOD = 'a new payment method is needed';

interface Declined {
  declineCode: string;
}

interface SeveralFindings {
  findings: Reason[];
}

interface WindowEnded {
  /** What the bill was waiting for. */
  last?: Reason | null;
}

/** Plain words, with no command-line flags. A function's argument gives the code's parameters. */
const WORDINGS = {
  declined: ({ declineCode }: Declined) => declineCode,
  needs_authentication: ({ declineCode }: Declined) =>
    `${declineCode}: the customer must authenticate the payment`,
  needs_new_method: ({ declineCode }: Declined) => `${declineCode}: ${NEEDS_NEW_METHOD}`,
  no_retries_left: ({ declineCode }: Declined) => `${declineCode}: no retries are left`,
  debit_not_retried: ({ declineCode }: Declined) =>
    `${declineCode}: such a debit is not retried automatically`,
  declined_earlier: `an earlier try was declined for good: ${NEEDS_NEW_METHOD}`,
  /** The message starts with the code. */
  stripe_error: (error: { stripeCode: string; message: string }) => error.message,

  no_method: NO_METHOD,
  several_methods: 'the customer has several payment methods and no default: set one in Stripe',
  methods_unreadable: `${NO_METHOD}; the Stripe key has no permission to read their others`,

  window_ended: (ended: WindowEnded): string =>
    `the collection window ended${ended.last ? `; ${describeReason(ended.last)}` : ''}`,
  run_stopped: ({ state }: { state: string }) => `the run was ${state}`,
  canceled_in_stripe: 'its PaymentIntent was cancelled in Stripe',
  skipped_in_flight: 'another of its invoices was skipped while a payment was in flight',
  changed_during_debit: 'its debit failed after a later plan had changed it: run that file again',

  several_findings: (held: SeveralFindings): string =>
    held.findings.map((finding) => describeReason(finding)).join('; '),
  ...PLAN_WORDINGS,

  found_in_stripe: 'found in Stripe',
  paid_before_correction: 'paid before it could be corrected',
  paid_before_stop: 'paid before it could be stopped',
  disputed: ({ claim }: { claim: string }) => claim,
  ...PAYMENT_WORDINGS,
} satisfies Wordings;

/** The type of a table of wordings, which `WORDINGS` may spread in from another file. */
export type Wordings = Record<string, string | ((parameters: never) => string)>;

export type ReasonCode = keyof typeof WORDINGS;

export type CodedReason = {
  [Code in ReasonCode]: (typeof WORDINGS)[Code] extends (parameters: infer Given) => string
    ? { code: Code } & Given
    : { code: Code };
}[ReasonCode];

/** A string is free text: an operator's own words, an error's message, or what 0.1.0 stored. */
export type Reason = string | CodedReason;

/** A reason as results and JSON output give it. Free text has no code. */
export interface WordedReason {
  reason: string | null;
  reasonCode: ReasonCode | null;
}

/** A listed row as the ledger gives it, before `withWordedReason`. */
export type Unworded<Row> = Omit<Row, keyof WordedReason> & { reason: Reason | null };

const DOUBTS_ABOUT_IDENTITY = new Set<ReasonCode | null>([
  'reused_reference',
  'other_customer',
  'drops',
  'mixed_references',
  'part_of_group',
  'closed_at_other_amount',
  'renamed_credit',
  'credit_was_refunded',
  'credit_changed',
]);

/** The row may be a debt that the ledger knows already. An operator answers with `skip` or `reopen`. */
export function isDoubtAboutIdentity(code: ReasonCode | null): boolean {
  return DOUBTS_ABOUT_IDENTITY.has(code);
}

export function describeReason(reason: Reason): string {
  if (typeof reason === 'string') return reason;
  const wording = WORDINGS[reason.code] as string | ((parameters: CodedReason) => string);
  return typeof wording === 'string' ? wording : wording(reason);
}

export function withWordedReason<Row extends { reason: Reason | null }>(
  row: Row,
): Omit<Row, 'reason'> & WordedReason {
  const { reason } = row;
  return {
    ...row,
    reason: reason && describeReason(reason),
    reasonCode: reason === null || typeof reason === 'string' ? null : reason.code,
  };
}
