import { type Allocation, MAX_INVOICES_PER_BILL } from '../../domain/invoice.js';
import type { Reason } from '../../domain/reasons.js';
import { type Charge, type Setting, amountOf, isCredit } from './charges.js';
import type { ListedRow } from './customer.js';
import { type KnownBill, endedUnpaid, isRejectedRow, sumOf } from './known-bills.js';
import { type Judged, allocationOf } from './verdict.js';

/** Nets the source's credit notes against the charges, and says what becomes of the rest of each. */
export function applyCredits(charges: Charge[], setting: Setting): Judged[] {
  const { customer, bills } = setting;
  const redone = new Set(charges.map(({ base }) => base));
  const standing = bills.filter(
    (bill) => !redone.has(bill) && !isRejectedRow(bill) && !endedUnpaid(bill),
  );
  const inOrder = charges.toSorted(
    (a, b) => Math.sign(a.findings.length) - Math.sign(b.findings.length),
  );

  return customer.rows.filter(isCredit).flatMap((row): Judged[] => {
    const skipped = bills.find(
      (bill) =>
        isRejectedRow(bill) && bill.status === 'skipped' && sharesOf(row, [bill]).length > 0,
    );
    if (skipped && !setting.terms.reopen) return [{ kind: 'leave', bill: skipped, row }];
    const doubt = doubtAbout(row, setting);
    if (doubt) return [{ kind: 'reject', reason: doubt, row }];

    const used = sharesOf(row, standing);
    const usedMinor = -sumOf(used);
    const totalMinor = Math.max(
      -row.amountMinor,
      ...used.map((share) => -(share.totalMinor ?? share.amountMinor)),
    );
    // The source gives either the whole credit, or what is left of it.
    const isRemainder = -row.amountMinor === totalMinor - usedMinor;
    const openMinor = isRemainder ? -row.amountMinor : Math.max(-row.amountMinor - usedMinor, 0);
    const leftMinor = spread(row, totalMinor, openMinor, inOrder);
    const left = { ...row, amountMinor: -leftMinor };
    return leftMinor > 0 ? [{ kind: 'defer', reason: { code: 'credit_left' }, row: left }] : [];
  });
}

/** Gives what is left. A PaymentIntent that is still live may yet be paid with its share. */
function spread(row: ListedRow, totalMinor: number, openMinor: number, charges: Charge[]): number {
  const reservedBy = ({ base }: Charge): number =>
    base?.stored?.hasLiveIntent ? -sumOf(sharesOf(row, [base])) : 0;
  let leftMinor = openMinor;
  let reservedMinor = charges.reduce((sum, charge) => sum + reservedBy(charge), 0);
  for (const charge of charges.filter(({ currency }) => currency === row.currency)) {
    const { items, credits } = charge;
    const ownMinor = reservedBy(charge);
    const takenMinor = Math.min(
      leftMinor - (reservedMinor - ownMinor),
      amountOf([...items, ...credits]),
    );
    if (takenMinor <= 0 || items.length + credits.length >= MAX_INVOICES_PER_BILL) continue;
    const whole = takenMinor === totalMinor ? {} : { totalMinor: -totalMinor, taxMinor: undefined };
    credits.push({ row, allocation: { ...allocationOf(row), amountMinor: -takenMinor, ...whole } });
    leftMinor -= takenMinor;
    reservedMinor -= Math.min(ownMinor, takenMinor);
  }
  return leftMinor;
}

function doubtAbout(row: ListedRow, { customer, bills, terms }: Setting): Reason | undefined {
  const { reference, currency } = row;
  const isKnown =
    sharesOf(
      row,
      bills.filter((bill) => !isRejectedRow(bill)),
    ).length > 0;
  if (isKnown) return undefined;
  if (customer.absence) return { code: customer.absence, matchedBy: terms.matchedBy };
  if (terms.reopen) return undefined;
  const other = customer.otherCustomers?.find(
    ({ hash, isShared }) => hash === row.hash && !isShared,
  );
  if (other) {
    return {
      code: 'other_customer',
      reference,
      customer: other.customer,
      series: other.series,
      period: other.period,
    };
  }
  const refundsMinor = [...(customer.bills ?? []), ...(customer.payments ?? [])]
    .filter((paid) => paid.currency === currency)
    .flatMap((paid) => [
      paid.refundedMinor,
      ...(('refunds' in paid && paid.refunds?.map(({ amountMinor }) => amountMinor)) || []),
    ]);
  const amountMinor = -row.amountMinor;
  return refundsMinor.includes(amountMinor)
    ? { code: 'credit_was_refunded', reference, amountMinor, currency }
    : undefined;
}

function sharesOf({ hash }: ListedRow, bills: KnownBill[]): Allocation[] {
  return bills.flatMap(({ allocations }) =>
    allocations.filter((each) => each.hash === hash && isCredit(each)),
  );
}
