import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { hasRole } from '../core/domain/roles.js';
import { readAlerts } from '../core/index.js';
import { Banners } from './banners.js';
import { sendDownload } from './download.js';
import { Rejection, errorView, logIfUnexpected } from './error-page.js';
import { leaveFlash, takeFlash } from './flash.js';
import { once } from './once.js';
import { csrfToken, readForm, readUpload } from './read-form.js';
import type { Answer, Route, Visit } from './route.js';
import { sessionOf, signInPath } from './sign-in/session.js';
import { type Site, sendView, urlOf } from './site.js';

/** Every route goes through here: the session, the role, the form's tokens, and then its handler. */
export async function serveRoute(
  site: Site,
  route: Route,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const url = urlOf(site, request);
  const here = url.pathname + url.search;
  const from = referringPath(site, request);
  const session = await sessionOf(site, request);
  if (!session) return reply.redirect(signInPath(route.method === 'GET' ? here : from), 303);

  const { user, twoPeople, token } = session;
  const visit: Visit = {
    user,
    twoPeople,
    call: { environment: site.environment, token },
    url,
    params: request.params as Visit['params'],
    query: url.searchParams,
    form: new URLSearchParams(),
    may: (role) => hasRole(user, role),
    logFailure: (error) => {
      logIfUnexpected(site.logger, request, error);
    },
  };

  let answer: Answer;
  try {
    answer = await answerOf(route, visit, request);
    if ('filename' in answer) {
      await sendDownload(reply, answer);
      return await reply;
    }
  } catch (error) {
    visit.logFailure(error);
    answer = errorView(error, from === here && route.method === 'GET' ? '/' : from);
  }

  if ('redirect' in answer) {
    const { redirect, message, tone = 'good' } = answer;
    if (message !== undefined) leaveFlash(site.cookies, reply, token, { message, tone });
    return reply.redirect(redirect, 303);
  }
  return sendView(reply, answer, {
    url,
    user,
    csrfToken: csrfToken(token),
    banners: <Banners {...await readAlerts(visit.call)} />,
    flash: takeFlash(site.cookies, request, reply, token),
  });
}

async function answerOf(route: Route, visit: Visit, request: FastifyRequest): Promise<Answer> {
  if (!visit.may(route.role)) {
    throw new Rejection(
      403,
      `This needs the ${route.role} role, and yours is ${visit.user.role}. An admin can change that.`,
    );
  }
  checkText([...Object.values(visit.params), ...visit.query.values()]);
  if (route.method === 'GET') return route.handle(visit);

  const act = (posted: Pick<Visit, 'form' | 'file'>): Promise<Answer> => {
    checkText([...posted.form.values()]);
    const whole = { ...visit, ...posted };
    return once(whole, async () => route.handle(whole));
  };
  const { token } = visit.call;
  if (route.maxUploadBytes === undefined || !request.isMultipart()) {
    return act({ form: readForm(request, token) });
  }
  const folder = await mkdtemp(join(tmpdir(), 'billonce-upload-'));
  try {
    return await act(await readUpload(request, token, folder, route.maxUploadBytes));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** PostgreSQL's text cannot hold a zero byte. */
function checkText(values: string[]): void {
  if (!values.some((value) => value.includes('\0'))) return;
  throw new Rejection(400, 'What you entered holds a character that is not text. Type it afresh.');
}

function referringPath({ address }: Site, { headers }: FastifyRequest): string {
  const from = URL.parse(headers.referer ?? '');
  return from?.origin === address.origin ? from.pathname.replace(/^\/+/, '/') + from.search : '/';
}
