// The pages behind a portal link. They show nothing that a user wrote, so nothing needs escaping.
import type { Reply } from '../http/reply.js';
import type { Account } from '../model/account.js';
import { fingerprintOf } from '../model/customers.js';
import { ApiError, invalid } from '../model/errors.js';
import { findSession, isRecoverable, recover, saveCard, visit } from '../model/portal.js';
import type { PortalSession } from '../model/records.js';
import { TEST_CARD_NUMBERS, findBehaviour } from '../model/test-methods.js';

const CARD_FORM = `<form method="post">
<label>Card number <input name="number" required placeholder="4242 4242 4242 4242"></label>
<button>Save</button></form>
<p>Only Stripe's test numbers work here. Never enter a real card.</p>`;

const LOGIN_FORM = `<form method="post">
<label>E-mail <input name="email" type="email" required></label>
<button>Continue</button></form>
<p>Stripe would send a message to this address first.</p>`;

function page(status: number, title: string, content = ''): Reply {
  return {
    status,
    headers: { 'Content-Type': 'text/html; charset=utf-8', 'Cache-Control': 'no-store' },
    body: `<!doctype html><html lang="en"><title>Simulated Stripe portal</title>
<body style="font: 1rem system-ui; max-width: 32rem; margin: 4rem auto"><h1>${title}</h1>${content}`,
  };
}

export function portalPage(account: Account, path: string, form: URLSearchParams): Reply {
  const session = findSession(account, account.url + path);
  if (session === undefined) return page(404, 'No such link');
  if (visit(account, session)) {
    return formPage('Update your payment method', CARD_FORM, form.get('number'), (number) =>
      saveNumber(account, session, number),
    );
  }
  if (!isRecoverable(account, session)) return page(410, 'This link has expired');
  return formPage('Verify your e-mail to continue', LOGIN_FORM, form.get('email'), (email) => ({
    status: 303,
    headers: { Location: recover(account, session, email).url },
    body: '',
  }));
}

function formPage(
  title: string,
  form: string,
  entered: string | null,
  submit: (entered: string) => Reply,
): Reply {
  try {
    return entered === null ? page(200, title, form) : submit(entered);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return page(error.failure.status, title, `<p role="alert">${error.message}</p>${form}`);
  }
}

function saveNumber(account: Account, session: PortalSession, number: string): Reply {
  const testId = TEST_CARD_NUMBERS.get(number.replaceAll(' ', '')) ?? '';
  const card = findBehaviour(testId);
  if (card === undefined) throw invalid('That is not a test card number.');
  saveCard(account, session, card, fingerprintOf(testId));
  return page(200, 'Your payment method is saved');
}
