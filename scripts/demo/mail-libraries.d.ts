// Neither package has types. These are the parts that the demo uses.

declare module 'smtp-server' {
  import type { Server } from 'node:net';
  import type { Readable } from 'node:stream';

  export class SMTPServer {
    constructor(options: {
      disabledCommands: string[];
      disableReverseLookup: boolean;
      closeTimeout: number;
      onData(stream: Readable, session: unknown, done: (error?: unknown) => void): void;
    });
    listen(port: number, host: string): Server;
    on(event: 'error', listener: () => void): this;
    close(done: () => void): void;
  }
}

declare module 'mailparser' {
  import type { Readable } from 'node:stream';

  export function simpleParser(
    stream: Readable,
  ): Promise<{ subject?: string; text?: string; headers: Map<string, unknown> }>;
}
