import { Command } from 'commander';
import { describeServices, startAllServices } from '../../embedded/services.js';
import { printTable } from '../output/table.js';
import { print, printJson } from '../output/terminal.js';

export const command = new Command('up')
  .option('--json', 'print the addresses and processes as JSON')
  .action(async ({ json }: { json?: true }) => {
    const settings = await startAllServices();
    const addresses = {
      vaultUrl: settings.BILLONCE_VAULT_URL,
      temporalAddress: settings.TEMPORAL_ADDRESS,
      temporalUiUrl: settings.BILLONCE_TEMPORAL_UI_URL ?? null,
      consoleUrl: settings.BILLONCE_CONSOLE_URL ?? null,
    };
    const services = describeServices();
    if (json) {
      printJson({ ...addresses, services });
      return;
    }
    printTable(
      ['Service', 'Pid', 'Port', 'Log'],
      Object.entries(services).map(([name, { pid, port, logFile }]) => [
        name,
        pid,
        port ?? '',
        logFile,
      ]),
      ['Pid', 'Port'],
    );
    print();
    if (addresses.temporalUiUrl !== null) print(`Temporal UI: ${addresses.temporalUiUrl}`);
    if (addresses.consoleUrl !== null) {
      print(`Console: ${addresses.consoleUrl} (to sign in: billonce users add, then users link)`);
    }
  });
