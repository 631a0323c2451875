/** The cap keeps the wait short enough that work resumes soon after a long outage ends. */
const MAX_DOUBLINGS = 5;

/** How long a bill or a refund waits after `failures` earlier tries in a row got no answer. */
export function backOffMs(firstWaitMs: number, failures: number): number {
  return firstWaitMs * 2 ** Math.min(failures, MAX_DOUBLINGS);
}
