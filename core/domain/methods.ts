/** A saved card or bank account, as far as billonce needs to know it. */
export interface SavedMethod {
  id: string;
  /** These two are absent if only the id was read, or if the type has none. */
  fingerprint?: string;
  cardVersion?: string;
}

export const NO_METHOD = 'the customer has no default payment method';

/** Why a customer has no method to charge, as their bill says it. */
export const MISSING_METHOD_REASONS = {
  none: NO_METHOD,
  several: 'the customer has several payment methods and no default: set one in Stripe',
  unreadable: `${NO_METHOD}; the Stripe key has no permission to read their others`,
} as const;

export type MissingMethod = keyof typeof MISSING_METHOD_REASONS;
