import { ProxyRefusal } from './refusals.js';

export type Form = ReadonlyMap<string, string>;

const NAME = /^[a-z][a-z0-9_]*(?:\[[^[\]\p{Cc}]*\])*$/u;
/** Most names and values need no decoding or encoding, which costs far more than these tests. */
const ESCAPE = /[%+]/;
const PLAIN_NAME = /^[\w[\]]*$/;

/**
 * Reads a form strictly: whatever two parsers could read differently is refused. Stripe is then
 * sent `encodeForm` of the result, so it sees exactly what was metered.
 */
export function parseForm(text: string): Form {
  if (/[^\x20-\x7e]/.test(text)) throw malformed('Percent-encode every character outside ASCII.');
  const form = new Map<string, string>();
  const listLengths = new Map<string, number>();
  for (const pair of text.split('&')) {
    if (pair === '') continue;
    const encodedName = before('=', pair);
    let name = decode(encodedName);
    if (!NAME.test(name)) throw malformed('A parameter has a name that Stripe does not use.');
    if (name.endsWith('[]')) {
      const index = listLengths.get(name) ?? 0;
      listLengths.set(name, index + 1);
      name = `${name.slice(0, -2)}[${index}]`;
    }
    if (form.has(name)) throw malformed(`The parameter ${rootOf(name)} is given twice.`);
    form.set(name, decode(pair.slice(encodedName.length + 1)));
  }
  return form;
}

export function encodeForm(form: Iterable<readonly [string, string]>): string {
  let text = '';
  for (const [name, value] of form) {
    const encodedName = PLAIN_NAME.test(name)
      ? name
      : encodeURIComponent(name).replaceAll('%5B', '[').replaceAll('%5D', ']');
    text += `${text && '&'}${encodedName}=${encodeURIComponent(value)}`;
  }
  return text;
}

/** `metadata` for `metadata[order]`. */
export function rootOf(name: string): string {
  return before('[', name);
}

function before(mark: string, text: string): string {
  const index = text.indexOf(mark);
  return index < 0 ? text : text.slice(0, index);
}

function decode(text: string): string {
  if (!ESCAPE.test(text)) return text;
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw malformed('A parameter is not percent-encoded UTF-8.');
  }
}

function malformed(message: string): ProxyRefusal {
  return new ProxyRefusal('request_malformed', message);
}
