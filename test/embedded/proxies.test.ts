import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { senderFor } from '../../core/notifications/receiver.js';
import { readSettings } from '../../core/platform/settings.js';
import { connectToTemporal } from '../../core/platform/temporal.js';
import { startSimulator } from '../../simulator/server.js';
import { Upstream } from '../../vault/upstream.js';
import { asRemote, startProxy } from '../support/proxy.js';
import { startReceiver } from '../support/receiver.js';
import { temporalAddress } from '../support/temporal.js';

afterEach(() => vi.unstubAllEnvs());

async function behindProxy() {
  const proxy = await startProxy();
  for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, proxy.url);
  vi.stubEnv('no_proxy', '');
  return proxy;
}

async function stripeUrl() {
  const simulator = await startSimulator();
  onTestFinished(() => simulator.close());
  return simulator.url;
}

async function askStripe(url) {
  const upstream = new Upstream(url, 'sk_test_proxied', 5000);
  const request = { method: 'GET', path: '/v1/account', parameters: new Map() };
  const { result } = await upstream.send(request).finally(() => upstream.close());
  return result;
}

test('Stripe is reached through the proxy, unless no_proxy names it or it is on loopback', async () => {
  const [proxy, url] = [await behindProxy(), await stripeUrl()];
  expect(await askStripe(url)).toBe('answered');
  expect(proxy.tunnels).toEqual([]);

  vi.stubEnv('http_proxy', proxy.url.replace('http://', ''));
  expect(await askStripe(asRemote(url))).toBe('answered');
  expect(proxy.tunnels).toEqual([new URL(asRemote(url)).host]);

  vi.stubEnv('no_proxy', 'localhost, 0.0.0.0');
  expect(await askStripe(asRemote(url))).toBe('answered');
  expect(proxy.tunnels).toHaveLength(1);
});

test('a request whose tunnel is refused is known not to have been sent', async () => {
  const [proxy, url] = [await behindProxy(), await stripeUrl()];
  vi.stubEnv('http_proxy', '');
  proxy.refusing = true;
  expect(await askStripe(asRemote(url).replace('http:', 'https:'))).toBe('unreachable');
  expect(proxy.tunnels).toHaveLength(1);
});

test('webhooks go through the proxy', async () => {
  const [proxy, receiver] = [await behindProxy(), await startReceiver()];
  const url = asRemote(receiver.environment.BILLONCE_WEBHOOK_URL);
  const send = senderFor(readSettings({ ...receiver.environment, BILLONCE_WEBHOOK_URL: url }));
  await send({ id: 'msg_1', type: 'run.halted', at: new Date(), data: {} });
  expect(receiver.requests).toHaveLength(1);
  expect(proxy.tunnels).toEqual([new URL(url).host]);
});

test.each(['127.0.0.1', 'localhost'])('Temporal on %s is reached directly', async (host) => {
  const proxy = await behindProxy();
  const settings = readSettings({ TEMPORAL_ADDRESS: temporalAddress().replace('127.0.0.1', host) });
  await (await connectToTemporal(settings, process.env)).connection.close();
  expect(proxy.tunnels).toEqual([]);
});
