import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the ports that systems hand to outgoing connections, so that one stays free over a restart. */
const PORT_RANGE = [20_000, 32_000] as const;

/** `preferred` if it is free, or else another port that is. */
export async function freePort(preferred?: number): Promise<number> {
  let port = preferred ?? randomInt(...PORT_RANGE);
  while (!(await isFree(port))) port = randomInt(...PORT_RANGE);
  return port;
}

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.once('error', (error: NodeJS.ErrnoException) => {
      if (error.code === 'EADDRINUSE') resolve(false);
      else reject(error);
    });
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
