/** The shapes of the values that the vault stores, whether a caller or Stripe supplies them. */

export const STRIPE_ID = /^[\w-]{1,255}$/;
export const BILL_KEY = /^[\w.:/@+-]{1,255}$/;
export const CURRENCY = /^[a-z]{3}$/;
export const PERIOD = /^\d{4}-(\d{2}(-\d{2})?|W\d{2})$/;

/** Twelve digits, the most that Stripe takes for any payment. */
export const MAX_AMOUNT_MINOR = 999_999_999_999;
