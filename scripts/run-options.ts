import { Command } from 'commander';
import { DEFAULT_SERIES } from '../core/domain/run.js';
import type { RunStatus } from '../core/runs/run-status.js';
import { ExitCode } from './exit-code.js';
import { statusLines } from './output/status.js';
import { print, printJson } from './output/terminal.js';

export interface RunFlags {
  series: string;
  json?: true;
}

/** A command about one run: `NAME PERIOD [--series NAME] [--json]`. */
export function commandOnRun(name: string): Command {
  return new Command(name)
    .argument('<period>', 'the month, such as 2027-01')
    .option('--series <name>', 'the series', DEFAULT_SERIES)
    .option('--json', 'print one JSON document');
}

export function reportStatus(status: RunStatus, json: boolean | undefined): void {
  if (json) printJson(status);
  else for (const line of statusLines(status)) print(line);
  if (status.personNeeded) process.exitCode = ExitCode.personNeeded;
}
