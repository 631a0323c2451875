import { Command } from 'commander';
import { messageOf } from '../../platform/errors.js';
import { createLogger } from '../../platform/logger.js';
import { untilInterrupted } from '../../platform/signals.js';
import { withConnections } from '../../runs/connections.js';
import { ensurePoller, keepPoller } from '../../runs/poller.js';
import { serveHealth } from '../../worker/health.js';
import { installRuntime } from '../../worker/runtime.js';
import { startWorker } from '../../worker/worker.js';

export const command = new Command('worker')
  .option('--port <number>', 'serve /healthz on this port', Number)
  .option('--host <address>', 'the address to serve it on', '127.0.0.1')
  .action(({ port, host }: { port?: number; host: string }) =>
    withConnections(['database', 'temporal', 'vault'], async (connections) => {
      const { settings } = connections;
      // Whatever this shell holds, a worker acts under the lesser token if there is one.
      if (settings.BILLONCE_VAULT_WORKER_TOKEN) delete settings.BILLONCE_VAULT_TOKEN;
      const logger = createLogger('worker', settings.BILLONCE_LOG_LEVEL);
      installRuntime(logger);

      await ensurePoller(connections);
      const worker = await startWorker(connections);
      const health =
        port === undefined ? port : await serveHealth({ host, port }, worker.isPolling);
      const keeping = keepPoller(connections, (error) =>
        logger.warn({ cause: messageOf(error) }, 'Could not check the poller'),
      );
      try {
        await Promise.race([untilInterrupted(), worker.stopped]);
        await worker.stop();
      } finally {
        clearInterval(keeping);
        health?.close();
      }
    }),
  );
