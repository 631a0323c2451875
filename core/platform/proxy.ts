import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from 'undici';
import { isLoopback } from './loopback.js';
import type { Environment } from './settings.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** For requests to `url`: through `https_proxy` or `http_proxy`, unless `no_proxy` names its host. */
export function dispatcherFor(
  url: string,
  { connectTimeout = CONNECT_TIMEOUT_MS, ...options }: Agent.Options = {},
  environment: Environment = process.env,
): Dispatcher {
  const { host, protocol } = new URL(url);
  const given = variable(`${protocol.slice(0, -1)}_proxy`, environment);
  if (given === undefined || isLoopback(host)) return new Agent({ ...options, connectTimeout });

  // Other programs accept a bare `host:port`.
  const proxy = given.includes('://') ? given : `http://${given}`;
  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: proxy,
    httpsProxy: proxy,
    noProxy: variable('no_proxy', environment) ?? '',
    // Reaching the proxy, opening the tunnel and the handshake inside it are timed separately.
    connectTimeout,
    proxyTls: { timeout: connectTimeout },
    requestTls: { timeout: connectTimeout },
    clientFactory: (origin, rest) => new Pool(origin, { ...rest, headersTimeout: connectTimeout }),
  });
}

function variable(name: string, environment: Environment): string | undefined {
  return [name, name.toUpperCase()].map((spelling) => environment[spelling]?.trim()).find(Boolean);
}
