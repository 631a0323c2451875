import {
  type Match,
  type ReadOptions,
  Refusal,
  type Source,
  readColumns,
  scanSource,
} from '../core/index.js';
import type { CustomerSeed } from '../simulator/control.js';
import { findBehaviour } from '../simulator/model/test-methods.js';
import { canBeReadAgain } from './answer-questions.js';
import { say } from './output/terminal.js';

const MAX_PROBLEMS_SHOWN = 20;
const TRAITS = ['email', 'name', 'test_method'];

interface Row {
  line: number;
  customer: string;
  paymentMethod?: string | null;
  mandate?: string | null;
}

interface Listing {
  match: Match;
  rows: Row[];
  /** Each line's values of `TRAITS`. */
  traits: Map<number, string[]>;
}

/** One customer for each that the source names, to be found as a plan of it would look for them. */
export async function customersOf(source: Source, options: ReadOptions): Promise<CustomerSeed[]> {
  if (!canBeReadAgain(source)) throw new Refusal('--customers needs a file, and not a pipe.');
  const { match, rows, traits } = await readBills(source, options).catch(async (error: unknown) => {
    const listing = error instanceof Refusal && (await readIds(source, options));
    if (!listing) throw error;
    say('Reading the file as a list of customer ids. As it stands, it cannot be planned.');
    return listing;
  });

  const customers = new Map<string, CustomerSeed>();
  const problems: string[] = [];
  for (const { line, customer, paymentMethod, mandate } of rows) {
    const [email, name, testMethod] = traits.get(line) ?? [];
    const isLoose = match.by === 'email' || match.by === 'name';
    const key = isLoose ? customer.toLowerCase().split(/\s+/).join(' ') : customer;
    const seed = customers.get(key) ?? {
      id: `cus_simulated${customers.size + 1}`,
      email: email || undefined,
      name: name || undefined,
      ...(match.by === 'metadata'
        ? { metadata: { [match.key]: customer } }
        : { [match.by]: customer }),
    };
    customers.set(key, seed);
    if (paymentMethod && findBehaviour(paymentMethod)) seed.paymentMethod = paymentMethod;
    else if (paymentMethod) seed.attached = [{ id: paymentMethod, mandate: mandate ?? undefined }];
    if (testMethod) seed.paymentMethod = testMethod === 'none' ? null : testMethod;

    if (customer === '') problems.push(`Line ${line}: the customer is empty.`);
    if (testMethod && testMethod !== 'none' && !findBehaviour(testMethod)) {
      problems.push(
        `Line ${line}: ${JSON.stringify(testMethod)} is not a test method. ` +
          'Use one of Stripe\'s, such as pm_card_visa, or "none".',
      );
    }
  }
  if (problems.length > 0) throw badRows(problems);
  return [...customers.values()];
}

async function readBills(source: Source, options: ReadOptions): Promise<Listing> {
  const rows: Row[] = [];
  const { match, problems } = await scanSource(source, options, (row) => {
    const { line, customer, paymentMethod, mandate } = row;
    rows.push({ line, customer, paymentMethod, mandate });
  });
  if (problems.length > 0)
    throw badRows(problems.map(({ line, cause }) => `Line ${line}: ${cause}.`));
  return { match, rows, traits: await readColumns(source, options, TRAITS) };
}

/** A `customer` column of ids is enough, whatever else the file has or lacks. */
async function readIds(source: Source, options: ReadOptions): Promise<Listing | undefined> {
  if (options.match && options.match.by !== 'id') return undefined;
  const customer = options.columns?.customer ?? 'customer';
  // A header is known by its customer and its amount, so one column stands for both.
  const asList = { ...options, layout: 'none', columns: { customer, amount: customer } };
  const traits = await readColumns(source, asList, [...TRAITS, customer]).catch(() => undefined);
  if (!traits) return undefined;
  const rows = [...traits].map(([line, texts]) => ({ line, customer: texts.at(-1) ?? '' }));
  const areIds =
    rows.some((row) => row.customer) && rows.every((row) => /^[\w-]*$/.test(row.customer));
  return areIds ? { match: { by: 'id' }, rows, traits } : undefined;
}

function badRows(problems: string[]): Refusal {
  return new Refusal(
    'Cannot make customers from these rows:',
    problems.slice(0, MAX_PROBLEMS_SHOWN),
  );
}
