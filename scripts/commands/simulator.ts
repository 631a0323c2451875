import { once } from 'node:events';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import { readSettings } from '../../core/platform/settings.js';
import type { CustomerSeed } from '../../simulator/control.js';
import { type SimulatorOptions, startSimulator } from '../../simulator/server.js';
import { print, say } from '../output/terminal.js';
import { customersOf } from '../simulated-customers.js';
import { type SourceFlags, addSourceOptions, sourceFrom } from '../source-options.js';

const MAX_PORT = 65_535;

interface Options extends SourceFlags, Pick<SimulatorOptions, 'port' | 'host' | 'seed' | 'limits'> {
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

async function readCustomers(flags: Options): Promise<CustomerSeed[]> {
  if ((flags.customers ?? flags.sql) === undefined) return [];
  // The simulator needs no setting but the address of a query's database.
  const settings = flags.sql === undefined ? {} : readSettings();
  const { source, options } = sourceFrom(flags.customers, flags, settings);
  return customersOf(source, options);
}

async function simulate(flags: Options): Promise<void> {
  const { port, host, seed, limits, latency, json } = flags;
  const customers = await readCustomers(flags);
  const simulator = await startSimulator({ port, host, seed, limits, latencyMs: latency }).catch(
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
  .option('--customers <file>', 'create the customers of any file that plan reads')
  .option('--seed <number>', 'seed for faults and latency', wholeNumberUpTo(2 ** 32 - 1))
  .option('--latency <min-max>', 'milliseconds that each request takes', parseLatency)
  .addOption(
    new Option('--limits <mode>', "Stripe's rate limits")
      .choices(['none', 'live', 'sandbox'])
      .default('none'),
  )
  .option('--json', 'print {"url"} once it is listening')
  .action(simulate);
addSourceOptions(command);
