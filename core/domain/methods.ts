/** A saved card or bank account, as far as billonce needs to know it. */
export interface SavedMethod {
  id: string;
  /** These two are absent if only the id was read, or if the type has none. */
  fingerprint?: string;
  cardVersion?: string;
  /** A card's last month, such as `2027-01`. */
  cardExpiry?: string;
}

/** Why a customer has no method to charge, as their bill says it. */
export const MISSING_METHOD_REASONS = {
  none: { code: 'no_method' },
  several: { code: 'several_methods' },
  unreadable: { code: 'methods_unreadable' },
} as const;

export type MissingMethod = keyof typeof MISSING_METHOD_REASONS;
