import { readFile } from 'node:fs/promises';
import Papa from 'papaparse';
import { type Money, parseMoney } from '../../core/domain/money.js';
import type { SimulatorControl } from '../../simulator/control.js';

export interface Verdict {
  owing: number;
  chargedOnce: number;
  declined: number;
  chargedTwice: number;
  wronglyCharged: number;
  missed: number;
}

type Owed = Money & { customer: string };

/** Reads the file without billonce's own reader, which is part of what is being judged. */
export async function readOwed(path: string): Promise<Owed[]> {
  const { data } = Papa.parse<Record<'customer' | 'amount' | 'currency', string>>(
    await readFile(path, 'utf8'),
    { header: true, skipEmptyLines: true },
  );
  return data.map(({ customer, amount, currency }) => {
    const money = parseMoney(amount, currency);
    if ('problem' in money) throw new Error(`${path}, ${customer}: ${money.problem}`);
    return { customer, ...money };
  });
}

/** Judges the run by the file and the simulator's books alone. The ledger is not asked. */
export async function auditBooks(stripe: SimulatorControl, rows: Owed[]): Promise<Verdict> {
  const [payments, declines] = await Promise.all([stripe.payments(), stripe.declines()]);
  const owing = rows.filter(({ amountMinor }) => amountMinor > 0);
  const timesCharged = (customer: string): number =>
    payments.filter((payment) => payment.customer === customer).length;
  const unpaid = owing.filter(({ customer }) => timesCharged(customer) === 0);
  const declined = unpaid.filter((row) =>
    declines.some(({ customer }) => customer === row.customer),
  );
  const wrong = payments.filter(
    ({ customer, amount, currency }) =>
      !owing.some(
        (row) =>
          row.customer === customer && row.amountMinor === amount && row.currency === currency,
      ),
  );
  return {
    owing: owing.length,
    chargedOnce: owing.filter(({ customer }) => timesCharged(customer) === 1).length,
    declined: declined.length,
    chargedTwice: owing.filter(({ customer }) => timesCharged(customer) > 1).length,
    wronglyCharged: wrong.length,
    missed: unpaid.length - declined.length,
  };
}
