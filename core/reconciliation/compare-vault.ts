import { VaultError } from '../../vault/client.js';
import type { GrantBillStatus, Page } from '../../vault/protocol.js';
import type { Context } from '../context.js';
import { runLabel } from '../domain/run.js';
import { isFinal, wasPaid } from '../domain/statuses.js';
import { readBills } from '../ledger/bills.js';
import { type BillAtRest, billsAtRest } from './comparisons.js';
import type { Difference, Reconciliation } from './reconciliations.js';

const PAGE_SIZE = 1000;

/** Walks the grant and the ledger side by side, both in the order of their keys. */
export async function* compareVault(
  context: Context,
  reconciliation: Reconciliation,
): AsyncGenerator<Difference> {
  for (let after: string | null = ''; after !== null;) {
    const page = await grantPage(context, reconciliation, after);
    const granted = new Map(page.data.map((entry) => [entry.key, entry]));
    const through: string | null = page.has_more ? (page.data.at(-1)?.key ?? null) : null;

    for (let from: string | undefined = after; from !== undefined;) {
      const range = { after: from, through, limit: PAGE_SIZE };
      const bills = await billsAtRest(context.database, reconciliation, range);
      for (const bill of bills) {
        const detail = disagreement(bill, granted.get(bill.key));
        if (detail) yield { ...bill, kind: 'vault_disagrees', recorded: false, detail };
        granted.delete(bill.key);
      }
      from = bills.length === PAGE_SIZE ? bills.at(-1)?.key : undefined;
    }
    yield* paidWithoutBill(context, [...granted.values()]);
    after = through;
  }
}

function disagreement(bill: BillAtRest, entry: GrantBillStatus | undefined): string | undefined {
  if (entry === undefined) {
    const isCollected = !isFinal(bill.status) && bill.status !== 'held';
    return isCollected ? "the vault's grant lacks this bill: run the file again" : undefined;
  }
  const spentOn = entry.payment?.state === 'spent' ? entry.payment.payment_intent : null;
  if (spentOn === (wasPaid(bill.status) ? bill.paymentIntent : null)) return undefined;
  return `the ledger says ${bill.status}, but the vault has ${spentOn ?? 'nothing'} as paid`;
}

async function* paidWithoutBill(
  { database }: Context,
  entries: GrantBillStatus[],
): AsyncGenerator<Difference> {
  const spent = entries.filter(({ payment }) => payment?.state === 'spent');
  const bills = await readBills(
    database,
    spent.map(({ key }) => key),
  );
  for (const [place, { customer, amount, currency, payment }] of spent.entries()) {
    if (bills[place] !== undefined) continue;
    yield {
      kind: 'vault_disagrees',
      recorded: false,
      customer,
      amountMinor: amount,
      currency,
      paymentIntent: payment?.payment_intent ?? null,
      detail: 'the vault has a paid bill that the ledger lacks: run its file again',
    };
  }
}

async function grantPage(
  { vault }: Context,
  { run }: Reconciliation,
  startingAfter: string,
): Promise<Page<GrantBillStatus>> {
  try {
    return await vault.listGrantBills(runLabel(run), { startingAfter, limit: PAGE_SIZE });
  } catch (error) {
    if (error instanceof VaultError && error.code === 'not_found')
      return { data: [], has_more: false };
    throw error;
  }
}
