import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Tone } from './route.js';
import type { Cookies } from './cookies.js';
import { isSignature, signature } from './sign-in/signature.js';

export interface Flash {
  message: string;
  tone: Tone;
}

/** Keeps the cookie under the 4 KB that browsers allow. */
const MAX_LENGTH = 600;

/** Signed, since any other server on this host can set cookies for it. */
export function leaveFlash(
  cookies: Cookies,
  reply: FastifyReply,
  token: string,
  flash: Flash,
): void {
  const json = JSON.stringify({ ...flash, message: flash.message.slice(0, MAX_LENGTH) });
  const text = Buffer.from(json).toString('base64url');
  cookies.set(reply, 'flash', `${text}.${signature(token, `flash ${text}`)}`, 60);
}

export function takeFlash(
  cookies: Cookies,
  request: FastifyRequest,
  reply: FastifyReply,
  token: string,
): Flash | undefined {
  const [text, signed] = cookies.get(request, 'flash')?.split('.') ?? [];
  if (text === undefined) return undefined;
  cookies.clear(reply, 'flash');
  if (!isSignature(signed, token, `flash ${text}`)) return undefined;
  return JSON.parse(Buffer.from(text, 'base64url').toString()) as Flash;
}
