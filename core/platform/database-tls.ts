import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { Refusal, messageOf } from './errors.js';
import type { Environment } from './settings.js';

/** TLS with these options, or none. */
export type Transport = ConnectionOptions | false;

/** What to try first, and what to try if the server will not have it. */
export type Transports = [Transport, Transport?];

const TLS_PARAMETER = /^(ssl|sslmode|sslrootcert|sslcert|sslkey|uselibpqcompat)=/;

/** The driver gives these parameters other meanings than libpq does, so it is not shown them. */
export function withoutTlsParameters(url: string): string {
  return url.replace(/\?(.*)/s, (_, query: string) => {
    const kept = query.split('&').filter((pair) => !TLS_PARAMETER.test(pair));
    return kept.length === 0 ? '' : `?${kept.join('&')}`;
  });
}

/** Reads `sslmode` and the certificate files as libpq does, so a URL that works in psql works here. */
export function transportsFor(url: string, environment: Environment = process.env): Transports {
  const parameters = new URLSearchParams(/\?(.*)/s.exec(url)?.[1]);
  const read = (name: string): string | undefined =>
    [parameters.get(name) ?? undefined, environment[`PG${name.toUpperCase()}`]].find(Boolean);
  const mode = read('sslmode') ?? impliedMode(parameters);
  if (mode === 'disable') return [false];

  const file = (name: string): Buffer | undefined => readCertificateFile(name, read(name));
  const trustsSystem = read('sslrootcert') === 'system';
  const ca = trustsSystem ? undefined : file('sslrootcert');
  const full = { ca, cert: file('sslcert'), key: file('sslkey') };
  const unverified = { ...full, rejectUnauthorized: false };
  // A public authority signs for anyone, so with those the host name is always checked.
  const signed = ca === undefined ? full : { ...full, checkServerIdentity: () => undefined };
  const encrypted = ca !== undefined || trustsSystem ? signed : unverified;
  switch (mode) {
    case 'allow':
      return [false, encrypted];
    case 'prefer':
      return [encrypted, false];
    case 'require':
      return [encrypted];
    case 'verify-ca':
      return [signed];
    case 'verify-full':
      return [full];
    // The driver's own mode.
    case 'no-verify':
      return [unverified];
    default:
      throw new Refusal(
        'sslmode must be one of disable, allow, prefer, require, verify-ca and verify-full.',
        [`sslmode is ${mode}`],
      );
  }
}

/** A URL that asks for TLS without naming a mode gets the strictest. */
function impliedMode(parameters: URLSearchParams): string {
  const ssl = parameters.get('ssl');
  if (ssl === '0' || ssl === 'false') return 'disable';
  if (ssl === 'no-verify') return ssl;
  const asksForTls = ['ssl', 'sslrootcert', 'sslcert'].some((name) => parameters.has(name));
  return asksForTls || parameters.get('sslnegotiation') === 'direct' ? 'verify-full' : 'prefer';
}

function readCertificateFile(name: string, path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    throw new Refusal(`The database's ${name} must name a file that billonce can read.`, [
      messageOf(error),
    ]);
  }
}

/** Whether the server turned down TLS, or its absence, so that the other may succeed. */
export function isTransportRefused(error: unknown): boolean {
  // 28000 is PostgreSQL's code for a connection that no rule of pg_hba.conf admits.
  const code = String((error as { code?: unknown }).code);
  return /^(28000$|ERR_SSL_)/.test(code) || messageOf(error).includes('does not support SSL');
}
