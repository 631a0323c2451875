import type { Context } from '@temporalio/activity';
import { ApplicationFailure, CancelledFailure } from '@temporalio/common';
import type { ActivityInterceptors } from '@temporalio/worker';
import { messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';

export const HEARTBEAT_INTERVAL_MS = 2000;

/**
 * Around every activity: heartbeats, so that a dead worker's work moves on in seconds, and errors
 * cut down to a clean message, since Temporal keeps whatever is thrown.
 */
export function activityInterceptor(context: Context): ActivityInterceptors {
  return {
    inbound: {
      async execute(input, next) {
        const beating = context.info.heartbeatTimeoutMs
          ? setInterval(() => context.heartbeat(), HEARTBEAT_INTERVAL_MS)
          : undefined;
        try {
          return await next(input);
        } catch (error) {
          if (error instanceof CancelledFailure || error instanceof ApplicationFailure) throw error;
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
