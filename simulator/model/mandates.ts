import type { Account } from './account.js';
import { invalid } from './errors.js';
import type { Mandate, PaymentMethod } from './records.js';
import { AUTHENTICATION_REQUIRED, type Decline, MANDATE_CANCELED } from './test-methods.js';

export interface MandateChoice {
  mandate?: string;
  mandate_data?: object;
  off_session?: boolean;
}

export function takesMandate({ behaviour }: PaymentMethod): boolean {
  return behaviour.type !== 'card' || behaviour.needsMandate === true;
}

export function createMandate(
  account: Account,
  method: PaymentMethod,
  id = account.mandates.nextId(),
): Mandate {
  const created = account.clock.nowSeconds;
  return account.mandates.put({ object: 'mandate', id, created, method, status: 'active' });
}

export function endMandates(account: Account, methodId: string): void {
  for (const mandate of account.mandates.slice(['method', methodId])) {
    if (mandate.status === 'inactive') continue;
    const ended = account.mandates.put({ ...mandate, status: 'inactive' });
    account.emit('mandate.updated', ended, mandate);
  }
}

/** A debit with no mandate is an invalid request. A card with none is declined. */
export function checkMandate(
  account: Account,
  method: PaymentMethod,
  how: MandateChoice,
): Decline | undefined {
  const { type } = method.behaviour;
  const named = how.mandate ? account.mandates.get(how.mandate, 'mandate') : undefined;
  if (named && (named.method.id !== method.id || (type !== 'card' && named.status !== 'active'))) {
    const details = { code: 'payment_intent_mandate_invalid', param: 'mandate' };
    throw invalid(`Mandate ${named.id} cannot be used with ${method.id}.`, details);
  }
  if (!takesMandate(method)) return undefined;
  if (type === 'card') {
    if (named) return named.status === 'active' ? undefined : MANDATE_CANCELED;
    return how.off_session ? AUTHENTICATION_REQUIRED : undefined;
  }
  if (how.mandate_data) {
    createMandate(account, method);
  } else if (!named && !findsMandate(account, method)) {
    throw invalid('This payment needs a mandate, and none was found. Collect one and try again.');
  }
  return undefined;
}

/** A Canadian debit must name its mandate. */
function findsMandate(account: Account, { id, behaviour }: PaymentMethod): boolean {
  const mandates = account.mandates.slice(['method', id]);
  return behaviour.type !== 'acss_debit' && mandates.some(({ status }) => status === 'active');
}
