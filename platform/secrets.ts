const KEY = /\b((?:sk|rk|vk)_(?:live|test)_|whsec_|pi_[A-Za-z0-9]+_secret_)[\w*+/=-]+/g;
const URL_PASSWORD = /(\b[a-z][a-z+]*:\/\/[^\s:/@"]*:)[^\s@"]+@/g;

/** Blanks API keys, client secrets and passwords in URLs, in text that is about to be shown. */
export function redactSecrets(text: string): string {
  return text.replace(KEY, '$1[redacted]').replace(URL_PASSWORD, '$1[redacted]@');
}
