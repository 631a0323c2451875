import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Figure, atMost, noted, percentile } from './figure.js';
import { type Installation, RUN } from './installation.js';

const REPEATS = 5;
const QUICK_SECONDS = 0.5;

/** Times each command's whole process. The run is kept open by adding one bill that is declined. */
export async function timeCommands(billonce: Installation) {
  const { period } = RUN;
  const figures: Figure[] = [];
  async function once(title: string, ...words: string[]) {
    figures.push(noted(`  ${title}`, (await billonce.command(...words)).seconds, ' s', 2));
  }
  async function quick(title: string, ...words: string[]) {
    const times = [];
    while (times.length < REPEATS) times.push((await billonce.command(...words)).seconds);
    figures.push(atMost(QUICK_SECONDS, `  ${title}`, percentile(times, 0.5), ' s', 2));
  }

  await quick('--help', '--help');
  await quick('status', 'status');
  await quick('status of a finished run', 'status', period);
  await quick('show', 'show', 'cus_7');

  const customer = 'cus_declined';
  const paymentMethod = 'pm_card_chargeDeclinedInsufficientFunds';
  await billonce.stripe.addCustomers([{ id: customer, paymentMethod }]);
  const file = join(billonce.lab.folder, 'one-more.csv');
  await writeFile(file, `customer,amount,currency\n${customer},12.00,usd\n`);
  await once('plan of one more bill', 'plan', file, '--period', period);
  await once('run of it', 'run', file, '--period', period, '--yes', '--batched');
  await quick('status of an open run', 'status', period);
  await once('pause', 'pause', period);
  await once('resume', 'resume', period);
  await once('retry of one bill', 'retry', period, customer);
  await once('release, with nothing held', 'release', period, '--yes');
  await once('refund of one bill', 'refund', period, 'cus_7', '--yes');
  await once('keys list', 'keys', 'list');
  await once('keys audit of one customer', 'keys', 'audit', '--customer', 'cus_7');
  await once('schedule list', 'schedule', 'list');
  await once('migrate', 'migrate');
  await once('doctor', 'doctor');
  await once('skip of one bill', 'skip', period, customer, '--reason', 'waived');
  await once('cancel', 'cancel', period);
  return figures;
}
