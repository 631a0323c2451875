import pRetry from 'p-retry';
import { poll } from '../../embedded/poll.js';
import { type ProcessIdentity, isRunning } from '../../embedded/process-identity.js';
import { type Server, signal } from '../../embedded/server-process.js';
import { serve } from '../support/serve.js';

const EXIT_MS = 10_000;
/** PostgreSQL does not start while its killed predecessor's connections are still closing. */
const RETRY_FOR_MS = 20_000;

/** A real process that can be killed, and is then started again. */
export class RestartingServer {
  #identity?: ProcessIdentity;
  readonly #cleanups: (() => Promise<unknown>)[] = [];

  constructor(
    readonly name: string,
    private readonly server: Server,
    private readonly logFile: string,
  ) {}

  async keepUp() {
    if (this.#identity && isRunning(this.#identity)) return;
    await this.stop();
    const defer = (cleanup) => this.#cleanups.push(cleanup);
    this.#identity = await pRetry(() => serve(this.name, this.server, this.logFile, defer), {
      retries: Infinity,
      maxRetryTime: RETRY_FOR_MS,
      factor: 1,
    });
  }

  async kill() {
    signal(this.#identity, 'SIGKILL');
    await poll(() => !isRunning(this.#identity), EXIT_MS);
  }

  async stop() {
    await Promise.all(this.#cleanups.splice(0).map((cleanup) => cleanup()));
  }
}
