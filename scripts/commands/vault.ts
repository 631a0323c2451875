import { Command } from 'commander';
import { Refusal } from '../../core/platform/errors.js';
import { createLogger } from '../../core/platform/logger.js';
import { type Settings, readSettings } from '../../core/platform/settings.js';
import { untilInterrupted } from '../../core/platform/signals.js';
import { Home } from '../../embedded/home.js';
import { vaultDatabaseUrl } from '../../embedded/vault-database.js';
import { startVault } from '../../vault/server.js';
import { parsePort } from '../port-option.js';

const DEFAULT_PORT = 8420;

export const command = new Command('vault')
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--port <number>', 'the port to listen on; 0 takes a free one', parsePort, DEFAULT_PORT)
  .action(async ({ host, port }: { host: string; port: number }) => {
    const given = readSettings();
    const stripeKey = given.STRIPE_SECRET_KEY;
    if (stripeKey === undefined) {
      throw new Refusal('The vault needs a Stripe key. Set STRIPE_SECRET_KEY, here or in .env.');
    }
    const settings = await withDatabaseAndTokens(given);
    const logger = createLogger('vault', settings.BILLONCE_LOG_LEVEL);
    const interrupted = untilInterrupted();
    const vault = await startVault({
      databaseUrl: vaultDatabaseUrl(settings.DATABASE_URL ?? '', Home.of(process.env)),
      stripeKey,
      stripeApiBase: settings.STRIPE_API_BASE,
      adminToken: settings.BILLONCE_VAULT_TOKEN ?? '',
      workerToken: settings.BILLONCE_VAULT_WORKER_TOKEN ?? '',
      host,
      port,
      rate: settings.BILLONCE_STRIPE_RATE,
      concurrency: settings.BILLONCE_STRIPE_CONCURRENCY,
      upstreamTimeoutMs: settings.BILLONCE_STRIPE_TIMEOUT,
      logger,
    });
    logger.info({ url: vault.url }, 'The vault is listening');
    await interrupted;
    logger.info('Finishing the requests in flight');
    await vault.close();
  });

async function withDatabaseAndTokens(given: Settings): Promise<Settings> {
  if (given.DATABASE_URL && given.BILLONCE_VAULT_TOKEN && given.BILLONCE_VAULT_WORKER_TOKEN) {
    return given;
  }
  const { ensureServices } = await import('../../embedded/services.js');
  return ensureServices(['database']);
}
