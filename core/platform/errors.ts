export type RefusalCode =
  | 'invalid_options'
  | 'invalid_settings'
  /** No such run, bill, schedule or key. */
  | 'not_found'
  /** What was previewed has changed since. */
  | 'stale_preview'
  /** Only a new approval of the run's plan allows it. */
  | 'needs_approval'
  /** A token is needed, or the one given does not work. */
  | 'unauthenticated'
  /** The user's role does not allow it. */
  | 'forbidden'
  /** The two-person rule wants another approver. */
  | 'needs_second_person'
  | 'stripe_key_rejected'
  | 'refused';

/**
 * Input or usage that billonce will not act on. Nothing has been charged, and the message says
 * what to do. The CLI prints it without a stack trace and exits with 2.
 */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  /** `problems` are the separate causes, one to a line, where there are several. */
  constructor(
    message: string,
    readonly problems: readonly string[] = [],
    readonly code: RefusalCode = 'refused',
  ) {
    super(message);
  }
}

/** Gives an error a code, unless it has one, as those of PostgreSQL, Node and the vault do. */
export function withCode<Thrown>(error: Thrown, code: string): Thrown {
  if (error instanceof Error && !('code' in error)) Reflect.set(error, 'code', code);
  return error;
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses this way, with no message.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
