import { Command } from 'commander';
import { Home } from '../../embedded/home.js';
import { stopServices } from '../../embedded/services.js';
import { printJson, say } from '../output/terminal.js';

export const command = new Command('down')
  .option('--json', 'print the result as JSON')
  .action(async ({ json }: { json?: true }) => {
    const home = Home.of(process.env).path;
    const stopped = await stopServices();
    if (json) printJson({ home, stopped });
    else if (stopped) say(`Stopped the embedded services. Their data stays in ${home}`);
    else say(`No embedded service is running in ${home}`);
  });
