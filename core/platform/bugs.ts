import pg from 'pg';
import { messageOf } from './errors.js';
import { redactSecrets } from './secrets.js';

/** SQLSTATE classes: bad data, a violated constraint, a bad statement, and an error in PL/pgSQL. */
const BUG_STATE = /^(2[123]|42|P0)/;
/** A missing table or right, as in the middle of a restore. */
const PASSING_STATES = ['42P01', '42501'];
const PROGRAM_ERRORS = [TypeError, RangeError, ReferenceError];

/** Whether the same input would fail the same way again, so that a retry only hides the fault. */
export function isBug(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) {
    const { code = '' } = error;
    return BUG_STATE.test(code) && !PASSING_STATES.includes(code);
  }
  // `fetch` reports a network fault as a TypeError with a cause.
  return PROGRAM_ERRORS.some((kind) => error instanceof kind && error.cause === undefined);
}

/** The reason to record for what a bug has stopped. */
export function bugReason(error: unknown): string {
  return `billonce met an internal error: ${redactSecrets(messageOf(error))}`;
}
