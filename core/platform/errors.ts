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
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses this way, with no message.
  if (error instanceof AggregateError && error.message === '') return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
