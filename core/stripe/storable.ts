/** Stripe keeps any text, but PostgreSQL takes neither a null character nor half of a surrogate pair. */
export function storable(text: string): string {
  return text.replace(/[\0\p{Surrogate}]/gu, ' ');
}
