import type { Context, Info } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { ActivityInterceptors } from '@temporalio/worker';
import { messageOf } from '../core/platform/errors.js';
import { redactSecrets } from '../core/platform/secrets.js';

export const HEARTBEAT_INTERVAL_MS = 2000;

/**
 * Around every activity: heartbeats, so that a dead worker's work moves on in seconds, and errors
 * cut down to a clean message, since Temporal keeps whatever is thrown.
 */
export function activityInterceptor(
  context: Context,
  observe: (info: Info, error?: unknown) => void,
): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        const beating = context.info.heartbeatTimeoutMs
          ? setInterval(() => context.heartbeat(), HEARTBEAT_INTERVAL_MS)
          : undefined;
        try {
          const result = await next(input);
          observe(context.info);
          return result;
        } catch (error) {
          if (error instanceof CancelledFailure || error instanceof ApplicationFailure) throw error;
          observe(context.info, error);
          const type = error instanceof Error ? error.name : undefined;
          const failure = ApplicationFailure.retryable(redactSecrets(messageOf(error)), type);
          failure.stack = '';
          throw failure;
        } finally {
          clearInterval(beating);
        }
      },
    },
  };
}
