import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyReply, FastifyRequest } from 'fastify';

type Name = 'session' | 'flash' | 'visitor' | 'next' | 'oidc';

/** The console's cookies. They follow its public address, so a TLS proxy needs no setting. */
export class Cookies {
  readonly #prefix: string;
  readonly #options: CookieSerializeOptions;

  constructor(address: URL) {
    const secure = address.protocol === 'https:';
    // Cookies ignore ports, so two consoles on one host would sign each other's users out.
    this.#prefix = `${secure ? '__Host-' : ''}billonce${address.port}-`;
    // Lax lets a link in an e-mail, or the identity provider's redirect, arrive with its cookie.
    this.#options = { path: '/', httpOnly: true, sameSite: 'lax', secure };
  }

  get(request: FastifyRequest, name: Name): string | undefined {
    const value = request.cookies[this.#prefix + name];
    return value === '' ? undefined : value;
  }

  set(reply: FastifyReply, name: Name, value: string, seconds?: number): void {
    reply.setCookie(this.#prefix + name, value, { ...this.#options, maxAge: seconds });
  }

  clear(reply: FastifyReply, name: Name): void {
    reply.clearCookie(this.#prefix + name, this.#options);
  }
}
