import { setTimeout as sleep } from 'node:timers/promises';
import { sendNotice } from '../../approvals/notices.js';
import type { Context } from '../../context.js';
import { SECOND_MS } from '../../platform/duration.js';
import { messageOf } from '../../platform/errors.js';
import type { Logger } from '../../platform/logger.js';
import { redactSecrets } from '../../platform/secrets.js';
import { closeMailQueue, isMailOn, leaseEntries, openMailQueue, settleEntry } from './queue.js';
import { type Mailer, sendIfDue } from './send.js';
import { mailServerOf } from './smtp.js';
import { loadTemplates } from './templates.js';

/** Few, since mail servers limit connections, and charges share the ledger and the vault. */
const WAVE_SIZE = 4;
const IDLE_MS = SECOND_MS;
const REST_AFTER_FAILURE_MS = 5 * SECOND_MS;

/** Undefined if this worker sends no mail. Only `none` ends the queue: a forgotten setting loses nothing. */
export async function openOutbox(
  { settings, database }: Pick<Context, 'settings' | 'database'>,
  logger: Logger,
): Promise<Mailer | undefined> {
  const server = mailServerOf(settings);
  if (server) {
    const render = loadTemplates(settings.BILLONCE_MAIL_TEMPLATES_PATH);
    await openMailQueue(database);
    return { server, render };
  }
  if (settings.BILLONCE_SMTP_URL === 'none') {
    await closeMailQueue(database);
  } else if (await isMailOn(database)) {
    logger.warn(
      'This ledger e-mails customers, and this worker will not. ' +
        'Set BILLONCE_SMTP_URL to the mail server, or to none to turn e-mail off.',
    );
  }
  return undefined;
}

/** Looks at the customers who are next due, and at one approver. Each failure is tried again later. */
export async function sendWave(
  context: Context,
  mailer: Mailer,
): Promise<{ looks: number; failures: string[] }> {
  const entries = await leaseEntries(context.database, WAVE_SIZE);
  const failures: string[] = [];
  const fail = (error: unknown): string => {
    const problem = redactSecrets(messageOf(error));
    failures.push(problem);
    return problem;
  };
  await Promise.all(
    entries.map((entry) =>
      sendIfDue(context, mailer, entry)
        .catch((error: unknown) => ({ soon: true as const, problem: fail(error) }))
        .then((next) => settleEntry(context.database, entry, next))
        .catch(fail),
    ),
  );
  const isNoticeDue = await sendNotice(context, mailer.server).catch(fail);
  return { looks: entries.length + (isNoticeDue ? 1 : 0), failures };
}

/** Sends until `stopping`, and then finishes the messages that are on their way. */
export async function keepSending(
  context: Context,
  mailer: Mailer,
  logger: Logger,
  stopping: AbortSignal,
): Promise<void> {
  let restMs = 0;
  while (await sleep(restMs, true, { signal: stopping }).catch(() => false)) {
    const { looks, failures } = await sendWave(context, mailer).catch((error: unknown) => ({
      looks: 0,
      failures: [messageOf(error)],
    }));
    const [cause] = failures;
    if (cause !== undefined) logger.warn({ cause }, 'E-mail was not sent, and will be tried again');
    if (looks > failures.length) restMs = 0;
    else restMs = cause === undefined ? IDLE_MS : REST_AFTER_FAILURE_MS;
  }
}
