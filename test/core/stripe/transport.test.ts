import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { VaultTransport } from '../../../core/stripe/transport.js';

test('a closed transport opens no new connection for a resend', async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${++requests}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const transport = new VaultTransport(`http://127.0.0.1:${server.address().port}`, 5000);

  await transport.close();

  await expect(transport.makeRequest('', '', '/v1/charges', 'GET', {})).rejects.toThrow(/closed/);
  expect(requests).toBe(0);
});
