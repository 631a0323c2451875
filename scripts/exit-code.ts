export const ExitCode = {
  /** A decline is an outcome, not an error. */
  done: 0,
  failed: 1,
  /** Input or usage was refused, and nothing was charged. */
  refused: 2,
  /** The run is stopped, or something in it is held, unknown or at odds with Stripe. */
  personNeeded: 3,
} as const;
