import { setFlagsFromString } from 'node:v8';
import type { LogLevel, LogMetadata } from '@temporalio/common';
import { Runtime, makeTelemetryFilterString } from '@temporalio/worker';
import type { Logger } from '../core/platform/logger.js';

/** Sends the SDK's logs through ours, and leaves signals to us. Call it once, before any worker. */
export function installRuntime(logger: Logger): void {
  // With memory to spare, V8 lets garbage reach four times what is live: 550 MB at full speed.
  setFlagsFromString('--heap-growing-percent=100');
  const log = (level: LogLevel, message: string, metadata: LogMetadata = {}): void => {
    // The token lets its holder complete the task, and the rest of an error is in the history.
    const { error, ...rest } = { ...metadata, taskToken: undefined } as LogMetadata;
    const fields = { ...rest, error: error instanceof Error ? error.message : (error as unknown) };
    // The SDK logs each change of its own state, which is only of use in debugging.
    const isChatter = level === 'INFO' && metadata.sdkComponent === 'worker';
    logger[isChatter ? 'debug' : (level.toLowerCase() as Lowercase<LogLevel>)](fields, message);
  };
  const at = (level: LogLevel): ((message: string, metadata?: LogMetadata) => void) =>
    log.bind(undefined, level);
  Runtime.install({
    shutdownSignals: [],
    logger: {
      log,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
    },
  });
}
