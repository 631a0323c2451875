import { createRequire } from 'node:module';
import type { Client, ConnectionOptions } from '@temporalio/client';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { messageOf } from './errors.js';
import { isLoopback } from './loopback.js';
import type { Environment, Settings } from './settings.js';

/** Required, not imported: to import CommonJS, Node parses it twice, which costs a command 80 ms. */
export const sdk = createRequire(import.meta.url)(
  '@temporalio/client',
) as typeof import('@temporalio/client');

const CONNECT_TIMEOUT = '5 seconds';

/** Where Temporal is, with the API key and TLS that its standard variables give. */
export async function temporalOptions(
  settings: Settings,
  environment: Environment,
): Promise<Pick<NativeConnectionOptions, 'address' | 'apiKey' | 'tls' | 'metadata'>> {
  const address = settings.TEMPORAL_ADDRESS;
  const given = Object.entries(environment).filter(
    (entry): entry is [string, string] =>
      /^TEMPORAL_(API_KEY|TLS|PROFILE|CONFIG_FILE|GRPC_META)/.test(entry[0]) && !!entry[1],
  );
  if (given.length === 0) return { address };
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const { connectionOptions } = loadClientConnectConfig({
    overrideEnvVars: Object.fromEntries(given),
    // A default profile that was written for other work must not redirect billing.
    disableFile: !environment.TEMPORAL_PROFILE && !environment.TEMPORAL_CONFIG_FILE,
  });
  return { ...connectionOptions, address };
}

/** For a client. Unlike the worker's connection, it uses `https_proxy`, even for loopback unless told not to. */
export async function clientOptions(
  settings: Settings,
  environment: Environment,
): Promise<ConnectionOptions> {
  const options = await temporalOptions(settings, environment);
  const mayUseProxy = !isLoopback(options.address ?? 'localhost');
  return { ...options, channelArgs: { 'grpc.enable_http_proxy': Number(mayUseProxy) } };
}

export async function connectToTemporal(
  settings: Settings,
  environment: Environment,
): Promise<Client> {
  const options = await clientOptions(settings, environment);
  try {
    const connection = await sdk.Connection.connect({
      ...options,
      connectTimeout: CONNECT_TIMEOUT,
    });
    return new sdk.Client({ connection, namespace: settings.TEMPORAL_NAMESPACE });
  } catch (error) {
    throw new Error(`Temporal did not answer at ${options.address ?? ''}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}
