import pMap from 'p-map';
import { adopt, strayToAdopt } from '../billing/adopt.js';
import type { Bill } from '../billing/bill.js';
import { type ListedPayment, movesMoney } from '../billing/listed-payment.js';
import { type RunName, periodStartMs, runLabel } from '../billing/run.js';
import { searchStripe } from '../intake/search-stripe.js';
import { bindAccount } from '../ledger/account.js';
import { type DrivenRun, findDrivenRun, markVerified, needsSearch } from '../ledger/driving.js';
import { BILLONCE, RESTORED, changeRunState, findRun, haltForApproval } from '../ledger/runs.js';
import { forgetStrays, straysOfUnpaidBills } from '../ledger/strays.js';
import { Blocked, NoAnswer } from '../payments/answer.js';
import { isFirmRefusal } from '../payments/gateway.js';
import { cancelIntent, retrieveIntent } from '../payments/intents.js';
import { asListed } from '../payments/listed-payments.js';
import { DAY_MS } from '../platform/duration.js';
import { Refusal } from '../platform/errors.js';
import { VaultError } from '../vault/client.js';
import type { ActivityContext } from './context.js';

/** A period can be billed from the start of the month before it. */
const EARLIEST_RUN_MS = 35 * DAY_MS;
const ADOPTIONS_AT_ONCE = 20;

/** Gives the key's id. The key itself never leaves the worker's memory. */
export async function mintPeriodKey(
  context: ActivityContext,
  name: RunName,
): Promise<string | undefined> {
  if ((await findRun(context.database, name))?.state !== 'active') return undefined;
  return haltingIfBlocked(context, name, async () => {
    await bindAccount(context.database, await context.vault.info());
    return context.gateway.mint({ grantId: runLabel(name) });
  });
}

/**
 * Finds the period's PaymentIntents that the ledger does not hold, as after its loss or a restore,
 * and gives them back to their bills. Until this is done the ledger lets nothing be charged.
 */
export async function adoptEarlierPayments(context: ActivityContext, name: RunName): Promise<void> {
  const { database, gateway } = context;
  const run = await findDrivenRun(database, name);
  if (run === undefined || !needsSearch(run)) return;

  await haltingIfBlocked(context, name, async () => {
    const firstChanceMs = Math.min(periodStartMs(run.period), run.createdAt.getTime());
    await searchStripe(database, gateway, firstChanceMs - EARLIEST_RUN_MS);
    for (let afterKey: string | undefined = ''; afterKey !== undefined;) {
      const found = await straysOfUnpaidBills(database, run.id, afterKey);
      await pMap(found, ({ key, strays }) => adoptStrays(context, run, key, strays), {
        concurrency: ADOPTIONS_AT_ONCE,
      });
      afterKey = found.at(-1)?.key;
    }
    await markVerified(database, run);
  });
}

async function adoptStrays(
  context: ActivityContext,
  run: DrivenRun,
  key: string,
  listed: ListedPayment[],
): Promise<void> {
  const { bills, database, gateway } = context;
  const stored = await bills.read(key);
  if (stored === undefined) return;
  const strays = await Promise.all(
    listed.map(async (stray) =>
      stray.status === 'succeeded'
        ? stray
        : asListed(await retrieveIntent(gateway, stray.paymentIntent)),
    ),
  );
  const chosen = strayToAdopt(stored, strays);
  // Nobody restarted the run, yet Stripe has a payment that it does not know.
  if (chosen && movesMoney(chosen) && run.verifiedIn !== null) {
    await haltForApproval(database, run, RESTORED);
  }

  const surplus = strays.filter(
    (stray) =>
      stray !== chosen && !movesMoney(stray) && stray.paymentIntent !== stored.paymentIntent,
  );
  for (const { paymentIntent, status } of surplus) {
    if (status === 'canceled' || (await cancelled(context, stored, paymentIntent))) continue;
    throw new NoAnswer(`${paymentIntent} changed while it was being cancelled`);
  }

  const bill = chosen && (await withoutOwnIntent(context, stored));
  if (chosen && bill) {
    const change = { version: stored.version, intentCreatedAtMs: chosen.createdAtMs };
    const saved = await bills.save({ ...change, bill: adopt(bill, chosen, stored.nowMs) });
    if (!saved) return adoptStrays(context, run, key, listed);
    surplus.push(chosen);
  }
  await forgetStrays(
    database,
    surplus.map(({ paymentIntent }) => paymentIntent),
  );
}

/** Nothing, if the bill's own PaymentIntent is paying too: reconciling names that. */
async function withoutOwnIntent(context: ActivityContext, bill: Bill): Promise<Bill | undefined> {
  const own = bill.paymentIntent;
  if (own === null) return bill;
  if (!(await cancelled(context, bill, own))) return undefined;
  const attempt = bill.attempt + (bill.openAttempt ? 1 : 0);
  return { ...bill, attempt, paymentIntent: null, canceledIntents: [...bill.canceledIntents, own] };
}

/** False if the PaymentIntent turns out to be paying. While it could still be confirmed, this throws. */
async function cancelled({ gateway }: ActivityContext, bill: Bill, id: string): Promise<boolean> {
  // The count of faults is not stored here, so the clock keeps a stored error from being replayed.
  const { kind } = await cancelIntent(gateway, { ...bill, faults: Date.now() }, id);
  if (kind === 'idle' || kind === 'declined') throw new NoAnswer(`${id} is not cancelled yet`);
  return kind === 'canceled';
}

async function haltingIfBlocked<Result>(
  { database }: ActivityContext,
  name: RunName,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    const isFirm =
      error instanceof Blocked ||
      error instanceof Refusal ||
      (error instanceof VaultError && isFirmRefusal(error));
    const by = isFirm && { actor: BILLONCE, reason: error.message };
    if (by && (await changeRunState(database, name, 'halt', by))) return undefined;
    throw error;
  }
}
