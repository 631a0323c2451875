import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { Command, InvalidArgumentError, Option } from 'commander';
import Papa from 'papaparse';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import type { CustomerSeed } from '../../simulator/control.js';
import { findBehaviour } from '../../simulator/model/test-methods.js';
import { type SimulatorOptions, startSimulator } from '../../simulator/server.js';
import { print, say } from '../output/terminal.js';

const MAX_PORT = 65_535;
const MAX_PROBLEMS_SHOWN = 20;

interface Options extends Pick<SimulatorOptions, 'port' | 'host' | 'seed' | 'limits'> {
  latency?: SimulatorOptions['latencyMs'];
  customers?: string;
  json?: boolean;
}

function wholeNumberUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 0 to ${max}.`);
  };
}

function parseLatency(text: string): Options['latency'] {
  const [, min, max] = /^(\d{1,7})-(\d{1,7})$/.exec(text) ?? [];
  if (Number(min) <= Number(max)) return { min: Number(min), max: Number(max) };
  throw new InvalidArgumentError('Give a range of milliseconds, such as 300-1500.');
}

async function readCustomers(file: string): Promise<CustomerSeed[]> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new Refusal(`Cannot read the customers file: ${messageOf(error)}`);
  });
  const { data, meta, errors } = Papa.parse<Partial<Record<string, string>>>(
    legacyHookDecode(bytes),
    {
      header: true,
      skipEmptyLines: 'greedy',
      transformHeader: (header) => header.trim().toLowerCase(),
      transform: (value) => value.trim(),
    },
  );
  if (!meta.fields?.includes('customer')) {
    throw new Refusal(`${file} needs a header row with a column named "customer".`);
  }
  const problems = errors
    .filter(({ type }) => type === 'Quotes')
    .map(({ message }) => `${message}: check the quotation marks.`);
  const customers = data.map(({ customer: id = '', email, name, test_method: method }, index) => {
    if (!id) problems.push(`Row ${index + 1}: the customer is empty.`);
    if (method && method !== 'none' && !findBehaviour(method)) {
      problems.push(
        `Row ${index + 1}: ${JSON.stringify(method)} is not a test method. ` +
          'Use one of Stripe\'s, such as pm_card_visa, or "none".',
      );
    }
    const paymentMethod = method === 'none' ? null : method || undefined;
    return { id, email: email || undefined, name: name || undefined, paymentMethod };
  });
  if (problems.length > 0) {
    throw new Refusal(`Cannot make customers from ${file}.`, problems.slice(0, MAX_PROBLEMS_SHOWN));
  }
  return customers;
}

async function simulate({ latency, customers: file, json, ...options }: Options): Promise<void> {
  const customers = file === undefined ? [] : await readCustomers(file);
  const simulator = await startSimulator({ ...options, latencyMs: latency }).catch(
    (error: unknown) => {
      throw new Refusal(
        `${messageOf(error)}. Choose another --host or --port; 0 is any free port.`,
      );
    },
  );
  await simulator.control.addCustomers(customers);
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);

  const { url } = simulator;
  if (json) {
    print(JSON.stringify({ url }));
  } else {
    say(`Simulating Stripe with ${customers.length} customers, until Ctrl-C. To use it, set:`);
    // Not through `print`, which would redact this made-up key.
    console.log(`STRIPE_API_BASE=${url}\nSTRIPE_SECRET_KEY=sk_test_simulator`);
  }
  await stopped;
  await simulator.close();
}

export const command = new Command('simulator')
  .option('--port <port>', 'port to listen on; 0 picks one', wholeNumberUpTo(MAX_PORT), 12111)
  .option('--host <host>', 'address to listen on', '127.0.0.1')
  .option('--customers <file>', 'CSV of customers to create: customer[,email,name,test_method]')
  .option('--seed <number>', 'seed for faults and latency', wholeNumberUpTo(2 ** 32 - 1))
  .option('--latency <min-max>', 'milliseconds that each request takes', parseLatency)
  .addOption(
    new Option('--limits <mode>', "Stripe's rate limits")
      .choices(['none', 'live', 'sandbox'])
      .default('none'),
  )
  .option('--json', 'print {"url"} once it is listening')
  .action(simulate);
