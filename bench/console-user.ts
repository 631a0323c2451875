import { randomUUID } from 'node:crypto';
import { csrfToken } from '../console/read-form.js';
import { addUser, createSignInLink, signIn } from '../core/index.js';
import type { Environment } from '../core/platform/settings.js';
import type { Lab } from './lab.js';

/** Starts the console, and signs an admin in. */
export async function startConsoleUser(lab: Lab, environment: Environment) {
  const site = await lab.service('console', environment);
  const call = { environment: { ...environment, BILLONCE_CONSOLE_URL: site } };
  const { email } = await addUser('bench@example.com', { ...call, role: 'admin' });
  const { token } = await signIn((await createSignInLink(email, call)).secret, call);
  const headers = { cookie: `billonce${new URL(site).port}-session=${token}` };

  /** Gets the address or, given fields, posts them to it. */
  async function visit(address: URL | string, fields?: Record<string, string>) {
    const startMs = performance.now();
    const body =
      fields && new URLSearchParams({ _csrf: csrfToken(token), _form: randomUUID(), ...fields });
    const request = { method: body ? 'POST' : 'GET', headers, body, redirect: 'manual' } as const;
    const response = await fetch(new URL(address, site), request);
    const html = await response.text();
    const isSignedOut = response.headers.get('location')?.startsWith('/sign-in');
    if (response.status >= 400 || isSignedOut) throw new Error(`${address}: ${response.status}`);
    return { html, status: response.status, ms: performance.now() - startMs };
  }

  // A page's first visit must not count the loading of the library.
  await visit('/');
  return { site, visit };
}
