import { randomBytes } from 'node:crypto';
import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import {
  type NewSession,
  Refusal,
  requestSignInLink,
  signIn,
  signInWithIdentity,
} from '../../core/index.js';
import { messageOf } from '../../core/platform/errors.js';
import { Rejection } from '../error-page.js';
import { csrfToken, readForm } from '../read-form.js';
import type { View } from '../route.js';
import { type Site, mailsLinks, sendView, urlOf } from '../site.js';
import { Provider } from './oidc.js';
import { SENT_VIEW, linkView, signInView } from './pages.js';
import { localPath } from './session.js';

/** For each client address and each way in. Several people may share an office's address. */
const TRIES_A_MINUTE = 20;
const THROTTLED = { config: { rateLimit: { max: TRIES_A_MINUTE, timeWindow: 60_000 } } };
const SIGN_IN_SECONDS = 1800;

const CALLBACK = '/sign-in/callback';
const CHECKS = z.tuple([z.string(), z.string(), z.string()]);

/** The only pages that need no session. */
export async function addSignIn(app: FastifyInstance, site: Site): Promise<void> {
  const provider = Provider.of(site.settings);
  const ways = { byMail: mailsLinks(site.settings), byProvider: provider !== undefined };
  await app.register(rateLimit, {
    global: false,
    errorResponseBuilder: () => new Rejection(429, 'Wait a minute, and then sign in again.'),
  });

  /** Its forms are tied to this browser, so that no other site can sign it in as someone else. */
  function show(request: FastifyRequest, reply: FastifyReply, view: View): FastifyReply {
    const secret = site.cookies.get(request, 'visitor') ?? randomBytes(24).toString('base64url');
    site.cookies.set(reply, 'visitor', secret);
    return sendView(reply, view, { url: urlOf(site, request), csrfToken: csrfToken(secret) });
  }
  const formOf = (request: FastifyRequest): URLSearchParams =>
    readForm(request, site.cookies.get(request, 'visitor'));
  const nextOf = (request: FastifyRequest): string =>
    localPath(urlOf(site, request).searchParams.get('next'));

  async function enter(
    request: FastifyRequest,
    reply: FastifyReply,
    opening: Promise<NewSession>,
    next = site.cookies.get(request, 'next'),
  ): Promise<FastifyReply> {
    try {
      site.cookies.set(reply, 'session', (await opening).token);
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'unauthenticated')) throw error;
      return show(request, reply, signInView(ways, error.message));
    }
    site.cookies.clear(reply, 'next');
    return reply.redirect(localPath(next), 303);
  }

  app.get('/sign-in', (request, reply) => {
    // A link from an e-mail leads back here, if it is opened in the same browser.
    site.cookies.set(reply, 'next', nextOf(request), SIGN_IN_SECONDS);
    return show(request, reply, signInView(ways));
  });
  app.post('/sign-in', THROTTLED, (request, reply) => {
    const email = formOf(request).get('email') ?? '';
    if (!ways.byMail) return reply.redirect('/sign-in', 303);
    // Not awaited: the time that it takes would tell whether the address is a user's.
    requestSignInLink(email, { environment: site.environment }).catch((error: unknown) =>
      site.logger.error(`A sign-in link was not e-mailed: ${messageOf(error)}`),
    );
    return reply.redirect('/sign-in/sent', 303);
  });
  app.get('/sign-in/sent', (request, reply) => show(request, reply, SENT_VIEW));

  app.get('/sign-in/link', (request, reply) => {
    const query = urlOf(site, request).searchParams;
    return show(request, reply, linkView(query.get('code') ?? '', query.get('next') ?? undefined));
  });
  app.post('/sign-in/link', THROTTLED, (request, reply) => {
    const form = formOf(request);
    const opening = signIn(form.get('code') ?? '', { environment: site.environment });
    return enter(request, reply, opening, form.get('next') ?? undefined);
  });

  if (provider === undefined) return;

  function providerFailed(error: unknown): never {
    site.logger.warn(`Sign-in through the identity provider failed: ${messageOf(error)}`);
    const message = 'Signing in with your work account did not finish. Try again, or use a link.';
    throw new Refusal(message, [], 'unauthenticated');
  }

  app.get('/sign-in/provider', THROTTLED, async (request, reply) => {
    const { url, checks } = await provider
      .begin(new URL(CALLBACK, site.address))
      .catch(providerFailed);
    const { pkceCodeVerifier, expectedState, expectedNonce } = checks;
    const kept = [pkceCodeVerifier, expectedState, expectedNonce].join('.');
    site.cookies.set(reply, 'oidc', kept, SIGN_IN_SECONDS);
    return reply.redirect(url.href, 303);
  });
  app.get(CALLBACK, THROTTLED, (request, reply) => {
    const kept = site.cookies.get(request, 'oidc')?.split('.');
    site.cookies.clear(reply, 'oidc');
    const opening = CHECKS.parseAsync(kept)
      .then(([pkceCodeVerifier, expectedState, expectedNonce]) =>
        provider.finish(urlOf(site, request), { pkceCodeVerifier, expectedState, expectedNonce }),
      )
      .catch(providerFailed)
      .then((identity) => signInWithIdentity(identity, { environment: site.environment }));
    return enter(request, reply, opening);
  });
}
