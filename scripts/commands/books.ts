import { Command, Option } from 'commander';
import { EXPORT_FORMATS, EXPORT_TABLES } from '../../core/domain/journals.js';
import { type ExportBooksOptions, books, exportBooks } from '../../core/index.js';
import { ExitCode } from '../exit-code.js';
import { printBooks, printVerdict } from '../output/books.js';
import { withProgress } from '../output/progress.js';
import { printAll, say } from '../output/terminal.js';

interface Flags extends ExportBooksOptions {
  json?: true;
  out?: string;
}

export const command = new Command('books')
  .option('--from <date>', 'the first day, such as 2027-01-01; default: the first of the month')
  .option('--to <date>', 'the last day; default: today, or with no --from, the end of last month')
  .option('--time-zone <name>', "such as Europe/Berlin; default: this machine's")
  .option('--no-refresh', "report from the ledger's copy, and ask Stripe nothing")
  .addOption(
    new Option('--format <format>', "default: by the file's ending, or else a summary").choices(
      EXPORT_FORMATS,
    ),
  )
  .addOption(new Option('--json', 'the same as --format json').conflicts('format'))
  .addOption(
    new Option('--table <rows>', 'what CSV lists; default: transactions').choices(EXPORT_TABLES),
  )
  .option('--currency <code>', 'the one settlement currency that a journal covers')
  .option('--out <file>', 'write to this file, and not to standard output')
  .action(async ({ format, json, table, currency, out, ...flags }: Flags) => {
    const choice = { format: json ? 'json' : format, table, currency } as const;
    const isSummary = [out, ...Object.values(choice)].every((given) => given === undefined);
    const result = await withProgress((onProgress) =>
      isSummary
        ? books({ ...flags, onProgress })
        : exportBooks(out ?? printAll, { ...flags, ...choice, onProgress }),
    );
    if (out !== undefined) say(`Wrote ${out}`);
    if (isSummary) printBooks(result);
    else printVerdict(result, say);
    if (result.differences.length > 0) process.exitCode = ExitCode.personNeeded;
  });
