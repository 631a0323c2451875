import type { Environment } from '../../core/platform/settings.js';
import type { Part } from '../parts.js';

/** Sent over loopback, so that the Stripe key is in no file, command line or supervisor's environment. */
export interface StartRequest {
  parts: Part[];
  environment: Environment;
}

export type StartReply =
  /** A supervisor that 0.1.0 started sends no warnings. */
  | { outcome: 'ready'; warnings?: string[] }
  | { outcome: 'refused'; message: string; problems: readonly string[] }
  | { outcome: 'failed'; message: string };
