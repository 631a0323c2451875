import { Command } from 'commander';
import { keepSecret } from '../../core/platform/secrets.js';
import { untilInterrupted } from '../../core/platform/signals.js';
import { ensureServices } from '../../embedded/services.js';
import { runWorkerService } from '../../worker/service.js';
import { parsePort } from '../port-option.js';

/** Time for the error to be printed, and its exit code set. */
const LAST_OUTPUT_MS = 1000;

export const command = new Command('worker')
  .option('--port <number>', 'serve /healthz, /readyz and /metrics on this port', parsePort)
  .option('--host <address>', 'the address to serve them on', '127.0.0.1')
  .option('--no-wait', 'fail if PostgreSQL or Temporal is down at the start')
  .action(async ({ port, host, wait }: { port?: number; host: string; wait: boolean }) => {
    const settings = await ensureServices(['database', 'temporal', 'vault']);
    // An embedded vault's token is not in the environment.
    keepSecret(settings.BILLONCE_VAULT_WORKER_TOKEN);
    // A worker drops the admin token whenever it has the worker token.
    if (settings.BILLONCE_VAULT_WORKER_TOKEN) delete settings.BILLONCE_VAULT_TOKEN;

    const stop = new AbortController();
    void untilInterrupted().then(() => stop.abort());
    const address = port === undefined ? undefined : { host, port };
    try {
      await runWorkerService(settings, process.env, { address, wait, stopping: stop.signal });
    } finally {
      // Temporal's runtime keeps the process alive unless a worker has run and shut down cleanly.
      setTimeout(() => process.exit(), LAST_OUTPUT_MS).unref();
    }
  });
