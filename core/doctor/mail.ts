import { mailStatus } from '../notifications/mail/queue.js';
import { isLive, mailServerOf, openMailSession } from '../notifications/mail/smtp.js';
import { loadTemplates } from '../notifications/mail/templates.js';
import type { Database } from '../platform/database.js';
import type { Settings } from '../platform/settings.js';
import { type Examination, TIMEOUT_MS, type Verdict, failed, ok, warning } from './examination.js';

export async function examineMail(
  exam: Examination,
  settings: Settings,
  ledger: Promise<Database | undefined>,
): Promise<void> {
  await exam.check(
    'mail server',
    () => judgeServer(settings),
    'Check that the mail server is up, and the address, user and password in BILLONCE_SMTP_URL.',
  );
  const database = await ledger;
  if (database) await exam.check('mail', () => judgeOutbox(database, settings));
}

/** It logs in, and sends nothing. */
async function judgeServer(settings: Settings): Promise<Verdict> {
  const server = mailServerOf(settings);
  if (server === undefined) return ok('none; BILLONCE_SMTP_URL turns e-mail on');
  loadTemplates(settings.BILLONCE_MAIL_TEMPLATES_PATH);
  (await openMailSession(server, false, TIMEOUT_MS)).close();
  return ok(`${server.url.host} answers, and the templates are sound`);
}

async function judgeOutbox(database: Database, settings: Settings): Promise<Verdict> {
  const isWanted = (settings.BILLONCE_SMTP_URL ?? 'none') !== 'none';
  const { isOn, stuck, problem, unknown, unknownFor } = await mailStatus(database);
  if (!isOn) {
    return isWanted
      ? failed('no worker has taken up BILLONCE_SMTP_URL', 'Restart the workers with it set.')
      : ok('off');
  }
  if (problem !== null) {
    return warning(`${stuck} waiting: ${problem}`, 'Fix the cause. They are then sent.');
  }
  if (unknown > 0) {
    return warning(
      `${unknown} may or may not have been sent, as to ${unknownFor.join(', ')}`,
      "They are not sent again. Look in the mail server's log, or pass on a `billonce link`.",
    );
  }
  const redirect = settings.BILLONCE_MAIL_REDIRECT;
  if (!isWanted || (await isLive(database))) return ok('on');
  return redirect
    ? ok(`on; with a test key it all goes to ${redirect}`)
    : warning(
        'with a test key, nothing is sent',
        'Set BILLONCE_MAIL_REDIRECT to your own address.',
      );
}
