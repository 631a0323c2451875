import { once } from 'node:events';
import { type Server, createServer } from 'node:http';

/** `GET /healthz` answers 200 while `isHealthy` holds, and 503 otherwise. */
export async function serveHealth(
  address: { host: string; port: number },
  isHealthy: () => boolean,
): Promise<Server> {
  const server = createServer((request, response) => {
    if (request.url !== '/healthz') response.writeHead(404).end();
    else response.writeHead(isHealthy() ? 200 : 503).end();
  });
  await once(server.listen(address), 'listening');
  return server;
}
