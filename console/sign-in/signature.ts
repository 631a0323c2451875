import { createHmac, timingSafeEqual } from 'node:crypto';

/** Only the holder of a cookie's secret can make this, so replicas need share no key. */
export function signature(secret: string, text: string): string {
  return createHmac('sha256', secret).update(text).digest('base64url');
}

export function isSignature(
  given: string | null | undefined,
  secret: string,
  text: string,
): boolean {
  const [actual, expected] = [Buffer.from(given ?? ''), Buffer.from(signature(secret, text))];
  return actual.length === expected.length && timingSafeEqual(actual, expected);
}
