import { type Logger, destination, pino } from 'pino';
import { redactSecrets } from './secrets.js';

export type { Logger };

/** JSON lines on standard error. Each finished line is scrubbed, so no field can leak a key. */
export function createLogger(service: string, level: string): Logger {
  return pino(
    { level, base: { service, pid: process.pid }, hooks: { streamWrite: redactSecrets } },
    destination({ fd: 2, sync: true }),
  );
}
