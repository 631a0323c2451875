import { keyOf } from '../../domain/bill-key.js';
import { MAX_INVOICES_PER_BILL } from '../../domain/invoice.js';
import { FIRST_ADJUSTMENT } from '../../domain/refund.js';
import { detailsOf } from './bill-details.js';
import type { Charge, Setting } from './charges.js';
import {
  type KnownBill,
  asBilled,
  hasCode,
  isCollecting,
  isRejectedRow,
  mayBeCharged,
} from './known-bills.js';
import { type PlannedBill, asItStands, linesOf } from './planned-bill.js';
import { type Judged, allocationOf } from './verdict.js';

/** The parts of a customer's plan that charge nothing. */

/**
 * Makes bills of the payments and skips that another ledger made for this run. The run matches each
 * payment to its bill before it charges anything.
 */
export function adoptPayments({ customer, bills }: Setting, charges: Charge[]): PlannedBill[] {
  const keys = new Set([...(customer.bills ?? []), ...charges].map(({ key }) => key));
  const open = new Set(bills.filter(mayBeCharged).flatMap(hashesOf));
  const found = bills.filter((bill) => bill.payment && bill.isHere && bill.status !== 'pending');
  const isSkip = ({ status }: KnownBill): number => Number(status === 'skipped');
  return found
    .toSorted((a, b) => isSkip(a) - isSkip(b))
    .flatMap((bill): PlannedBill[] => {
      if (keys.has(bill.key)) return [];
      keys.add(bill.key);
      const hashes = hashesOf(bill);
      const rows = customer.rows.filter(({ hash }) => hashes.includes(hash));
      const invoices = bill.allocations.map((share) => {
        const row = rows.find(({ hash }) => hash === share.hash);
        return { ...share, ...(row && allocationOf(row)), amountMinor: share.amountMinor };
      });
      const details = bill.isGroup
        ? { references: bill.details.references }
        : detailsOf(invoices, rows);
      // An invoice is on one open bill at most. A closed bill is matched all the same.
      const mayOpen = !hashes.some((hash) => open.has(hash));
      for (const hash of hashes) open.add(hash);
      const outcome = isSkip(bill)
        ? ({ status: 'skipped', reason: { code: 'skipped_in_stripe' } } as const)
        : ({ status: mayOpen ? 'pending' : 'cancelled', reason: null } as const);
      const lines = rows.map(({ line }) => line);
      return [
        {
          ...asItStands(bill, lines),
          ...outcome,
          details,
          statusShown: bill.status,
          action: 'insert',
          effect: 'found',
        },
      ];
    });
}

/** Rows that are left, rejected, put off or refunded, and the rejected rows that they replace. */
export function answerOtherRows(
  verdicts: Judged[],
  planned: PlannedBill[],
  setting: Setting,
): PlannedBill[] {
  const answers = new Map<string, PlannedBill>();
  const isAnswered = (key: string): boolean =>
    answers.has(key) || planned.some((bill) => bill.key === key);
  const left = new Map<KnownBill, Judged[]>();
  for (const verdict of verdicts) {
    if (verdict.kind === 'leave')
      left
        .set(verdict.bill, left.get(verdict.bill) ?? [])
        .get(verdict.bill)
        ?.push(verdict);
    const answer = answerRow(verdict, setting);
    if (answer) answers.set(answer.key, answer);
  }
  for (const [bill, own] of left) {
    if (!isAnswered(bill.key)) answers.set(bill.key, leave(bill, own));
  }
  for (const bill of setting.bills) {
    if (isAnswered(bill.key) || !isReplaced(bill, setting)) continue;
    answers.set(bill.key, { ...asItStands(bill, []), action: 'delete', effect: null });
  }
  return [...answers.values()];
}

type Described = Omit<PlannedBill, 'status' | 'reason' | 'action' | 'effect'>;

function answerRow(verdict: Judged, { customer, terms }: Setting): PlannedBill | undefined {
  const { row } = verdict;
  const { hash, currency, reference } = row;
  const describe = (
    kind: string,
    amountMinor = Math.abs(row.amountMinor),
    part = '',
  ): Described => ({
    key: keyOf([kind, terms.series, terms.period, customer.id, currency, hash, amountMinor, part]),
    isRejectedRow: kind === 'rejected',
    lines: [row.line],
    amountMinor,
    currency,
    details: detailsOf([allocationOf(row)], [row]),
  });
  switch (verdict.kind) {
    case 'reject': {
      const { reason } = verdict;
      const effect =
        (['too_late', 'drops'] as const).find((code) => hasCode(reason, code)) ?? 'new';
      const { owedMinor: amountMinor = Math.max(row.amountMinor, 0) } = verdict;
      const totalMinor = amountMinor === row.amountMinor ? undefined : row.amountMinor;
      const details = detailsOf([{ ...allocationOf(row), amountMinor, totalMinor }], [row]);
      const held = { amountMinor, details, status: 'held' } as const;
      return { ...describe('rejected'), ...held, reason, action: 'insert', effect };
    }
    case 'defer':
      return {
        ...describe('left', verdict.leftMinor),
        status: 'skipped',
        reason: verdict.reason,
        action: null,
        effect: 'left',
      };
    case 'refund': {
      const { key: billKey, stored, allocations } = verdict.from.bill;
      // Each of a bill's invoices has its own run of part numbers, so a rerun finds the same one.
      let part = FIRST_ADJUSTMENT + allocations.indexOf(verdict.from.allocation);
      while (stored?.refunds?.some((refund) => refund.part === part)) part += MAX_INVOICES_PER_BILL;
      return {
        ...describe('refund', verdict.amountMinor, billKey),
        status: 'refunded',
        reason: { code: 'adjusted', reference, amountMinor: row.amountMinor, currency },
        action: 'refund',
        effect: null,
        refund: { billKey, part, invoice: hash },
      };
    }
    default:
      return undefined;
  }
}

/** A debit that is listed just as it was sent goes on if it fails, whatever was decided since. */
function leave(bill: KnownBill, verdicts: Judged[]): PlannedBill {
  const standing = asItStands(bill, linesOf(verdicts));
  const { stored, details, isHere, allocations } = bill;
  const decided = stored?.closesAs ?? stored?.closing?.status ?? 'skipped';
  if (!isHere || stored?.status !== 'processing' || decided === 'skipped') {
    return isHere ? standing : { ...standing, ...shownElsewhere(bill, verdicts) };
  }
  const isWhole =
    verdicts.length >= allocations.filter(({ amountMinor }) => amountMinor > 0).length;
  if (!isWhole) return standing;
  return {
    ...standing,
    details,
    status: 'pending',
    reason: null,
    statusShown: 'processing',
    action: 'amend',
    version: stored.version,
  };
}

/** A stopped run's bill is only shown as held. A rejected row would outlast the stop, and the payment. */
function shownElsewhere(bill: KnownBill, verdicts: Judged[]): Partial<PlannedBill> {
  const listedMinor = verdicts.reduce((sum, { row }) => sum + Math.abs(row.amountMinor), 0);
  const amountMinor = Math.min(listedMinor, bill.amountMinor);
  const isStopped = isCollecting(bill) && bill.stored?.runState !== 'active';
  if (!isStopped || bill.status === 'held') return { amountMinor };
  const billed = asBilled(bill, verdicts[0]?.row ?? bill);
  return { amountMinor, status: 'held', reason: { code: 'other_run_stopped', ...billed } };
}

/** An earlier rejected row of the run, all of whose invoices this source lists afresh. */
function isReplaced(bill: KnownBill, { customer, terms }: Setting): boolean {
  if (!isRejectedRow(bill) || !bill.isHere || (bill.status === 'skipped' && !terms.reopen))
    return false;
  const isUnreferenced = ({ reference }: { reference?: string }): boolean =>
    reference === undefined;
  return bill.allocations.every((share) =>
    customer.rows.some((row) => row.hash === share.hash || [row, share].every(isUnreferenced)),
  );
}

function hashesOf({ allocations }: KnownBill): string[] {
  return allocations.filter(({ amountMinor }) => amountMinor >= 0).map(({ hash }) => hash);
}
