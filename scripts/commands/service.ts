import { resolve } from 'node:path';
import { Command } from 'commander';
import { untilInterrupted } from '../../core/platform/signals.js';
import { runInForeground } from '../../embedded/boot/foreground.js';
import { bootEnvironment, installService, uninstallService } from '../../embedded/boot/service.js';
import { Home } from '../../embedded/home.js';
import { requireConsent } from '../output/ask.js';
import { printJson, say } from '../output/terminal.js';

interface Options {
  settings?: string;
  yes?: true;
  json?: true;
}

export const command = new Command('service');

command
  .command('install')
  .description('Start the embedded services now, and at every boot')
  .option('--settings <file>', 'read the settings from this file of yours, and save none')
  .option('--yes', 'save the Stripe key without asking')
  .option('--json', 'print the result as JSON')
  .action(async ({ settings, yes, json }: Options) => {
    const installed = await installService(process.env, {
      settingsFile: settings,
      async allowKeyIn(file) {
        say(`The vault needs the Stripe key at boot, so it will be saved in ${file}`);
        say('Only you and root can read that file. To use a file of your own, pass --settings.');
        await requireConsent('Save the key?', yes);
      },
    });
    if (json) printJson(installed);
    else say(`The embedded services are up, and start at ${installed.startsAt}: ${installed.file}`);
  });

command
  .command('uninstall')
  .description('Stop the service, and delete it and its saved settings; the data stays')
  .option('--json', 'print the result as JSON')
  .action(async ({ json }: Options) => {
    const home = Home.of(process.env).path;
    const removed = await uninstallService(process.env);
    if (json) printJson({ home, removed });
    else if (!removed) say(`No service is installed for ${home}`);
    else say('Removed the service. Nothing is collected until you run `billonce up`.');
  });

command
  .command('run')
  .description('Keep the embedded services up from the foreground, as the service does')
  .option('--settings <file>', 'read the settings from this file alone')
  .action(async ({ settings }: Options) => {
    const interrupted = new AbortController();
    void untilInterrupted().then(() => interrupted.abort());
    const environment = settings ? bootEnvironment(process.env, resolve(settings)) : process.env;
    await runInForeground(environment, interrupted.signal);
  });
