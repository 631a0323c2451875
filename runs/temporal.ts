import { Client, Connection } from '@temporalio/client';
import type { NativeConnectionOptions } from '@temporalio/worker';
import { messageOf } from '../platform/errors.js';
import type { Environment, Settings } from '../platform/settings.js';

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

export async function connectToTemporal(
  settings: Settings,
  environment: Environment,
): Promise<Client> {
  const options = await temporalOptions(settings, environment);
  try {
    const connection = await Connection.connect({ ...options, connectTimeout: CONNECT_TIMEOUT });
    return new Client({ connection, namespace: settings.TEMPORAL_NAMESPACE });
  } catch (error) {
    throw new Error(`Temporal did not answer at ${options.address ?? ''}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}
