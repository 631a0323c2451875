import { ProxyRefusal } from './refusals.js';

export type Form = ReadonlyMap<string, string>;

const NAME = /^[a-z][a-z0-9_]*(?:\[[^[\]\p{Cc}]*\])*$/u;

/**
 * Reads a form strictly: whatever two parsers could read differently is refused. Stripe is then
 * sent `encodeForm` of the result, so it sees exactly what was metered.
 */
export function parseForm(text: string): Form {
  if (/[^\x20-\x7e]/.test(text)) throw malformed('Percent-encode every character outside ASCII.');
  const form = new Map<string, string>();
  const listLengths = new Map<string, number>();
  for (const pair of text.split('&').filter(Boolean)) {
    const [encodedName = '', ...encodedValue] = pair.split('=');
    let name = decode(encodedName);
    if (!NAME.test(name)) throw malformed('A parameter has a name that Stripe does not use.');
    if (name.endsWith('[]')) {
      const index = listLengths.get(name) ?? 0;
      listLengths.set(name, index + 1);
      name = `${name.slice(0, -2)}[${index}]`;
    }
    if (form.has(name)) throw malformed(`The parameter ${rootOf(name)} is given twice.`);
    form.set(name, decode(encodedValue.join('=')));
  }
  return form;
}

export function encodeForm(form: Iterable<readonly [string, string]>): string {
  const pairs = Array.from(form, ([name, value]) => {
    const encodedName = encodeURIComponent(name).replaceAll('%5B', '[').replaceAll('%5D', ']');
    return `${encodedName}=${encodeURIComponent(value)}`;
  });
  return pairs.join('&');
}

/** `metadata` for `metadata[order]`. */
export function rootOf(name: string): string {
  return name.split('[', 1)[0] ?? name;
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '));
  } catch {
    throw malformed('A parameter is not percent-encoded UTF-8.');
  }
}

function malformed(message: string): ProxyRefusal {
  return new ProxyRefusal('request_malformed', message);
}
