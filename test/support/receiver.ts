import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { onTestFinished } from 'vitest';

/** A webhook receiver on loopback. A request whose signature is wrong fails the run. */
export async function startReceiver() {
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const server = createServer(async (request, response) => {
    const payload = new Webhook(secret).verify(await text(request), request.headers);
    receiver.requests.push({ id: request.headers['webhook-id'], ...payload });
    receiver.answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const receiver = {
    requests: [],
    answer: (response) => response.end(),
    environment: {
      BILLONCE_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/hooks`,
      BILLONCE_WEBHOOK_SECRET: secret,
    },
  };
  return receiver;
}
