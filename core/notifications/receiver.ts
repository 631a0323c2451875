import { Webhook } from 'standardwebhooks';
import { request } from 'undici';
import { Refusal } from '../platform/errors.js';
import { dispatcherFor } from '../platform/proxy.js';
import { redactSecrets } from '../platform/secrets.js';
import type { Settings } from '../platform/settings.js';
import type { Notification } from './webhook-queue.js';

/** Resolves if the receiver accepts the notification. */
export type Send = (notification: Notification) => Promise<void>;

const SEND_TIMEOUT_MS = 15_000;

/** Undefined if the settings name no receiver. */
export function senderFor(settings: Settings, timeoutMs = SEND_TIMEOUT_MS): Send | undefined {
  const { BILLONCE_WEBHOOK_URL: url, BILLONCE_WEBHOOK_SECRET: secret } = settings;
  if (url === undefined || url === 'none') return undefined;
  if (secret === undefined) {
    throw new Refusal(
      'BILLONCE_WEBHOOK_URL needs BILLONCE_WEBHOOK_SECRET to sign with. ' +
        'Make one with: echo whsec_$(openssl rand -base64 32)',
    );
  }
  const signer = new Webhook(secret);
  const dispatcher = dispatcherFor(url);

  return async (notification) => {
    const [body, now] = [bodyOf(notification), new Date()];
    // `request` follows no redirect, so customers' data goes nowhere but to this address.
    const response = await request(url, {
      dispatcher,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'user-agent': 'billonce',
        'webhook-id': notification.id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': signer.sign(notification.id, now, body),
      },
      body,
      signal: AbortSignal.timeout(timeoutMs),
    });
    await response.body.dump();
    if (response.statusCode >= 300) throw new Error(`the receiver answered ${response.statusCode}`);
  };
}

function bodyOf({ type, at, data }: Notification): string {
  const reason = data.reason && redactSecrets(data.reason);
  return JSON.stringify({ type, timestamp: at.toISOString(), data: { ...data, reason } });
}
