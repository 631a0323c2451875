import type { SimulatorControl } from '../../simulator/control.js';
import type { Finding } from '../chaos/audit.js';
import { Dice } from '../chaos/dice.js';
import type { Journal } from '../chaos/journal.js';
import type { Clock } from '../support/clock.js';
import { directStripe } from '../support/direct-stripe.js';
import { attribute, auditSoFar, auditTheEnd } from './audit.js';
import { Books, type Invoice, MONTH_DAYS, timeOf } from './books.js';
import type { Office } from './office.js';
import { Operator } from './operator.js';
import { MONTHS, PLOTS } from './plots.js';

export interface Site {
  office: Office;
  /** Has the installation read Stripe's events, as it does when time passes. */
  poll: () => Promise<unknown>;
  /** Returns once the installation has done all that is due. */
  work: () => Promise<unknown>;
  /** It is never used again. */
  lose: () => Promise<unknown>;
}

/** Where the story is played. The clock must start at `timeOf(0)`. */
export interface World {
  clock: Pick<Clock, 'moveTo'>;
  stripe: SimulatorControl;
  stripeUrl: string;
  install: () => Promise<Site>;
  journal: Pick<Journal, 'note' | 'count'>;
}

export interface StoryOptions {
  seed: number;
  /** Each follows one plot. By default, there is one for each plot. */
  customers?: number;
  exportsIssueDates: boolean;
}

/** The days of a month on which something can happen, and those on which an export is billed. */
const DAYS = [0, 1, 2, 3, 4, 9, 14, 16, 22];
const EXPORT_DAYS = [0, 2, 14];
const LEDGER_LOST_ON = MONTH_DAYS + 14;
const SECOND_INSTALLATION_ON = 2 * MONTH_DAYS + 2;
/** A hold that is still there after this many answers does not clear. */
const MOST_ANSWERS = 6;

/** Bills three months of a business, and audits each invoice. It ends at the first overpayment. */
export async function playStory(world: World, options: StoryOptions) {
  const { clock, stripe, journal } = world;
  const dice = new Dice(options.seed);
  const books = new Books(dice.fork(), options.exportsIssueDates);
  const operator = new Operator(books, (command, detail) => {
    journal.count('operator', command);
    journal.note(`  ${detail}`);
  });
  const agenda = await castCustomers(world, options, { books, operator, dice });
  const sites: Site[] = [];

  async function install() {
    sites.push(await world.install());
    operator.offices = sites.map(({ office }) => office);
  }

  async function readStripe() {
    const attribution = attribute(books.invoices, await stripe.payments());
    books.notePayments(attribution.paidMinor);
    return attribution;
  }

  async function workAndAnswer({ office, work }: Site) {
    for (let round = 0; round < MOST_ANSWERS; round++) {
      await work();
      await readStripe();
      if (!(await operator.answerHolds(office))) return;
    }
    throw new Error(`On day ${books.today}, a hold stays however often it is answered`);
  }

  async function playDay(day: number): Promise<Finding[]> {
    journal.note(`Day ${day}`);
    books.today = day;
    if (day > 0) await clock.moveTo(timeOf(day));
    for (const action of agenda.get(day) ?? []) await action();
    if (day === LEDGER_LOST_ON) await sites.pop().lose();
    if ([0, LEDGER_LOST_ON, SECOND_INSTALLATION_ON].includes(day)) await install();

    await readStripe();
    const rows = EXPORT_DAYS.includes(day % MONTH_DAYS) && books.export();
    for (const site of sites) {
      await site.poll();
      if (rows) await site.office.approve(rows, planningOf(books, rows));
      await workAndAnswer(site);
    }
    return auditSoFar(await readStripe());
  }

  for (let month = 0; month < MONTHS; month++) {
    for (const day of DAYS) {
      const findings = await playDay(month * MONTH_DAYS + day);
      if (findings.length > 0) return { invoices: books.invoices.length, findings };
    }
  }

  const attribution = await readStripe();
  const inSight = new Set<Invoice>();
  for (const invoice of books.invoices) {
    if (invoice.paidOnDay === undefined && (await operator.isInSight(invoice)))
      inSight.add(invoice);
  }
  return { invoices: books.invoices.length, findings: auditTheEnd(attribution, inSight) };
}

/** No guard is lifted, except that a small business may have an export with nothing open. */
function planningOf(books: Books, rows: { status: string }[]) {
  return {
    period: timeOf(books.today).slice(0, 7),
    adjust: books.hasCorrections,
    guards: { allowEmpty: rows.every(({ status }) => status !== 'open') },
  };
}

/** Gives each customer a plot, and returns what happens on each day. */
async function castCustomers(
  world: World,
  { customers }: StoryOptions,
  { books, operator, dice }: { books: Books; operator: Operator; dice: Dice },
) {
  const agenda = new Map<number, (() => unknown)[]>();
  const onDay = (day: number, action: () => unknown) =>
    void agenda.set(day, [...(agenda.get(day) ?? []), action]);
  const shared = { books, operator, onDay, stripe: world.stripe, outside: directStripe(world) };
  const plots = dice.shuffled(Object.entries(PLOTS));
  for (let index = 0; index < (customers ?? plots.length); index++) {
    const [name, plot] = plots[index % plots.length];
    const customer = `cus_${name.replaceAll('_', '')}${index}`;
    await world.stripe.addCustomers([{ id: customer }]);
    plot({ ...shared, customer, dice: dice.fork() });
  }
  return agenda;
}
