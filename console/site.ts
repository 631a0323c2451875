import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Logger } from '../core/platform/logger.js';
import type { Environment, Settings } from '../core/platform/settings.js';
import type { Cookies } from './cookies.js';
import { type Frame, renderPage } from './layout.js';
import type { View } from './route.js';

/** What every request to one console shares. */
export interface Site {
  /** Where its users reach it, which may be a proxy. */
  address: URL;
  cookies: Cookies;
  environment: Environment;
  settings: Settings;
  logger: Logger;
}

export function urlOf({ address }: Site, request: FastifyRequest): URL {
  return new URL(address.origin + request.url.replace(/^\/*/, '/'));
}

export function sendView(reply: FastifyReply, view: View, frame: Frame): FastifyReply {
  const html = renderPage(view, frame);
  return reply
    .code(view.status ?? 200)
    .type('text/html; charset=utf-8')
    .send(html);
}

export function mailsLinks({ BILLONCE_SMTP_URL: url = 'none' }: Settings): boolean {
  return url !== 'none';
}
