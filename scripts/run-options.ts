import { Command } from 'commander';
import { DEFAULT_SERIES } from '../core/domain/run.js';
import type { Customers } from '../core/index.js';

export interface RunFlags {
  series: string;
  json?: true;
}

/** A command about one run: `NAME PERIOD [--series NAME] [--json]`. */
export function commandOnRun(name: string): Command {
  return new Command(name)
    .argument('<period>', 'such as 2027-01, 2027-W03 or 2027-01-15')
    .option('--series <name>', 'the series', DEFAULT_SERIES)
    .option('--json', 'print one JSON document');
}

/** A subcommand about one series: `PARENT NAME [--series NAME] [--json]`. */
export function subcommandOnSeries(parent: Command, name: string, description: string): Command {
  return parent
    .command(name)
    .description(description)
    .option('--series <name>', 'the series', DEFAULT_SERIES)
    .option('--json', 'print one JSON document');
}

export function namedOrAll(customers: string[]): Customers {
  return customers.length > 0 ? customers : 'all';
}
