import type { FastifyRequest } from 'fastify';
import { Refusal, type User, readSession } from '../../core/index.js';
import { path } from '../paths.js';
import type { Site } from '../site.js';

/** Asks the ledger at each request, so that a removal or a change of role holds at once. */
export async function sessionOf(
  { cookies, environment }: Site,
  request: FastifyRequest,
): Promise<{ user: User; twoPeople: boolean; token: string } | undefined> {
  const token = cookies.get(request, 'session');
  if (!token?.trim()) return undefined;
  try {
    return { ...(await readSession({ environment, token })), token };
  } catch (error) {
    if (error instanceof Refusal && error.code === 'unauthenticated') return undefined;
    throw error;
  }
}

export function signInPath(next: string): string {
  return next === '/' ? '/sign-in' : path`/sign-in?next=${next}`;
}

/** Where to go after signing in. It is never another site. */
export function localPath(next: string | null | undefined): string {
  return next && /^\/(?![/\\])[!-~]{0,1000}$/.test(next) ? next : '/';
}
