import type { Context } from '../context.js';
import type { Bill } from '../domain/bill.js';
import { formatMoney } from '../domain/money.js';
import { wasPaid } from '../domain/statuses.js';
import { findPayment } from '../stripe/listed-payments.js';
import type { Difference } from './reconciliations.js';
import { refreshPayment, refreshReversals } from './refresh-bill.js';

type Finding = Pick<Difference, 'kind' | 'recorded' | 'detail'>;

/** Looks at one bill and its PaymentIntent afresh, and records what Stripe proves. */
export async function compareBill(context: Context, key: string): Promise<Difference[]> {
  const bill = await context.bills.read(key);
  if (!bill?.paymentIntent) return [];
  const { customer, paymentIntent, terms } = bill;
  const { amountMinor, currency } = terms;
  const findings = await findingsOn(context, bill, paymentIntent);
  return findings.map((found) => ({ ...found, customer, paymentIntent, amountMinor, currency }));
}

async function findingsOn(context: Context, bill: Bill, paymentIntent: string): Promise<Finding[]> {
  const payment = await findPayment(context.gateway, paymentIntent);
  if (payment === undefined || (wasPaid(bill.status) && payment.status !== 'succeeded')) {
    const shown = payment?.status ?? 'no such PaymentIntent';
    const detail = `the ledger says ${bill.status}, but Stripe has ${shown}`;
    return [{ kind: 'recorded_not_paid', recorded: false, detail }];
  }

  const findings: Finding[] = [];
  const [approved, taken] = [formatMoney(bill.terms), formatMoney(payment)];
  if (taken !== approved || payment.customer !== bill.customer) {
    const detail = `Stripe has ${taken} from ${payment.customer ?? 'no customer'}`;
    findings.push({ kind: 'wrong_amount', recorded: false, detail });
  }

  const moved = await refreshPayment(context, bill.key);
  if (moved && moved.after.status !== moved.before.status) {
    const kind = moved.after.status === 'paid' ? 'paid_not_recorded' : 'out_of_date';
    findings.push({
      kind,
      recorded: true,
      detail: `was ${moved.before.status}, now ${moved.after.status}`,
    });
  }

  const reversible = payment.refundedMinor + bill.refundedMinor > 0 || payment.disputed;
  const reversed = reversible && (await refreshReversals(context, bill.key));
  if (reversed && reversed.after !== reversed.before) {
    const { dispute, refundedMinor, refundedOutsideMinor } = reversed;
    const refunded = formatMoney({ amountMinor: refundedMinor, currency: bill.terms.currency });
    const kind = dispute
      ? 'disputed'
      : refundedOutsideMinor > 0
        ? 'refunded_outside'
        : 'out_of_date';
    findings.push({ kind, recorded: true, detail: dispute ?? `${refunded} is refunded` });
  }
  return findings;
}
