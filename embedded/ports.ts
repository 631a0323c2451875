import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the ports that systems hand to outgoing connections, so that one stays free over a restart. */
const PORT_RANGE = [20_000, 32_000] as const;

/** `preferred` if it is free, or else another port that is, and that is not `reserved`. */
export async function freePort(preferred?: number, reserved: number[] = []): Promise<number> {
  if (preferred !== undefined && (await isFree(preferred))) return preferred;
  for (;;) {
    const port = randomInt(...PORT_RANGE);
    if (!reserved.includes(port) && (await isFree(port))) return port;
  }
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
