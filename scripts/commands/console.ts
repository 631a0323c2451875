import { Command } from 'commander';
import { createLogger } from '../../core/platform/logger.js';
import { isLoopback } from '../../core/platform/loopback.js';
import { Refusal } from '../../core/platform/errors.js';
import { readSettings } from '../../core/platform/settings.js';
import { untilInterrupted } from '../../core/platform/signals.js';
import { parsePort } from '../port-option.js';

const DEFAULT_PORT = 8421;

export const command = new Command('console')
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--port <number>', 'the port to listen on; 0 takes a free one', parsePort, DEFAULT_PORT)
  .action(async ({ host, port }: { host: string; port: number }) => {
    const settings = readSettings();
    if (!isLoopback(host) && settings.BILLONCE_CONSOLE_URL === undefined) {
      throw new Refusal(
        'Set BILLONCE_CONSOLE_URL to the address at which people reach the console, such as that of your TLS proxy.',
      );
    }
    const logger = createLogger('console', settings.BILLONCE_LOG_LEVEL);
    const interrupted = untilInterrupted();
    const { startConsole } = await import('../../console/server.js');
    const { url, app } = await startConsole({ environment: process.env, host, port, logger });
    logger.info({ url }, 'The console is listening');
    await interrupted;
    logger.info('Finishing the requests in flight');
    await app.close();
  });
