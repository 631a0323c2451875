import type { Account } from '../model/account.js';
import type { Answer, Subject } from '../model/records.js';

export const DEFAULT_METHOD_FIELD = 'invoice_settings.default_payment_method';

export function expand(account: Account, answer: Answer, fields: string[]): Answer {
  if (fields.length === 0) return answer;
  if (answer.object === 'list') {
    const itemFields = fields.map((field) => field.slice('data.'.length));
    return { ...answer, data: answer.data.map((item) => expand(account, item, itemFields)) };
  }
  const linked = links(account, answer);
  return fields.reduce<Answer>((base, field) => {
    const value = linked[field];
    return value ? { object: 'expanded', base, field, value } : base;
  }, answer);
}

function links(account: Account, answer: Answer): Record<string, Subject | undefined> {
  const { customers, methods, intents, charges } = account;
  switch (answer.object) {
    case 'customer':
      return answer.deleted
        ? {}
        : { [DEFAULT_METHOD_FIELD]: methods.find(answer.defaultPaymentMethod ?? '') };
    case 'payment_intent':
      return {
        latest_charge: charges.find(answer.latestCharge ?? ''),
        payment_method: methods.find(answer.paymentMethod ?? ''),
        customer: customers.find(answer.terms.customer ?? ''),
      };
    case 'charge':
      return { payment_intent: intents.find(answer.paymentIntent ?? '') };
    case 'refund':
    case 'dispute':
      return {
        charge: charges.find(answer.charge.id),
        payment_intent: intents.find(answer.charge.paymentIntent ?? ''),
      };
    case 'balance_transaction': {
      const id = answer.row.source ?? '';
      const { refunds, disputes, payouts } = account;
      return {
        source: charges.find(id) ?? refunds.find(id) ?? disputes.find(id) ?? payouts.find(id),
      };
    }
    case 'subscription':
      return { latest_invoice: account.invoices.find(answer.latestInvoice) };
    default:
      return {};
  }
}
