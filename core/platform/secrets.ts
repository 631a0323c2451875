const KEY =
  /\b((?:sk|rk|vk)_(?:live|test)_|whsec_|bo_(?:token|link|session)_|pi_[A-Za-z0-9]+_secret_)[\w*+/=-]+/g;
const PORTAL_LINK = /(\/p\/session[/?])[\w=&%/-]+/g;
/** It also matches without the `@`, so that no stretch of text is searched twice. */
const URL_PASSWORD = /([a-z+]:\/\/[^\s:/@"]*:)[^\s@"]+(@(?:[^\s@"/]*@)*)?/g;

/** Blanking a shorter one, such as `postgres`, would garble other text and give it away. */
const MIN_SECRET_LENGTH = 12;
const kept = new Set<string>();

/** Has `redactSecrets` blank this value too, as it is and as JSON writes it. */
export function keepSecret(secret: string | undefined): void {
  if (secret === undefined || secret.length < MIN_SECRET_LENGTH) return;
  kept.add(secret).add(JSON.stringify(secret).slice(1, -1));
}

/** Blanks API keys, client secrets, portal links, passwords in URLs and kept secrets. */
export function redactSecrets(text: string): string {
  let redacted = text
    .replace(KEY, '$1[redacted]')
    .replace(PORTAL_LINK, '$1[redacted]')
    .replace(URL_PASSWORD, (whole, start: string, at?: string) =>
      at ? `${start}[redacted]@` : whole,
    );
  for (const secret of kept) redacted = redacted.replaceAll(secret, '[redacted]');
  return redacted;
}
