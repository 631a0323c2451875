import { pipeline } from 'node:stream/promises';
import { Command, Option } from 'commander';
import { type BooksOptions, books, writeBooksJson } from '../../core/index.js';
import { ExitCode } from '../exit-code.js';
import { printBooks } from '../output/books.js';
import { say } from '../output/terminal.js';

interface Flags extends Pick<BooksOptions, 'from' | 'to' | 'timeZone' | 'refresh'> {
  format?: 'json';
  json?: true;
}

export const command = new Command('books')
  .option('--from <date>', 'the first day, such as 2027-01-01; default: the first of the month')
  .option('--to <date>', 'the last day; default: today, or with no --from, the end of last month')
  .option('--time-zone <name>', "such as Europe/Berlin; default: this machine's")
  .option('--no-refresh', "report from the ledger's copy, and ask Stripe nothing")
  .addOption(new Option('--format <format>', 'default: a summary').choices(['json']))
  .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
  .action(async ({ format, json, ...flags }: Flags) => {
    const options = { ...flags, onProgress: say };
    const isSummary = !json && format === undefined;
    const result = isSummary
      ? await books(options)
      : await writeBooksJson((text) => pipeline(text, process.stdout), options);
    if (isSummary) printBooks(result);
    else for (const { detail } of result.differences) say(detail, 'red');
    if (result.differences.length > 0) process.exitCode = ExitCode.personNeeded;
  });
