import { Refusal } from '../platform/errors.js';
import { MAIL_ADDRESS } from '../platform/settings.js';

const MAX_LENGTH = 254;

/** Only ASCII letters are folded: folding others would make two mailboxes one user. */
export function canonicalEmail(text: string): string | undefined {
  const email = text.trim().replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return email.length <= MAX_LENGTH && MAIL_ADDRESS.test(email) ? email : undefined;
}

export function emailFrom(text: unknown): string {
  const email = typeof text === 'string' ? canonicalEmail(text) : undefined;
  if (email !== undefined) return email;
  throw new Refusal(
    "Give the user's e-mail address, as in ana@example.com.",
    [],
    'invalid_options',
  );
}
