import type { IncomingMessage } from 'node:http';
import { v7 as uuidV7 } from 'uuid';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { redactSecrets } from '../core/platform/secrets.js';
import { type Evidence, evidenceIn } from './answer.js';
import type { Keys } from './keys.js';
import type { Claim, Meter, Report } from './meter.js';
import type { Metrics } from './metrics.js';
import type { Pacer } from './pacer.js';
import { PORTAL_SESSIONS } from './portal.js';
import { ProxyRefusal, type Reply, lostAnswerReply, refusalReply } from './refusals.js';
import { type StripeRequest, readRequest, splitUrl } from './request.js';
import { credentialIn } from './secrets.js';
import { SEND_WINDOW_MS } from './send-window.js';
import type { Delivery, StripeAnswer, Upstream } from './upstream.js';

export interface ProxyParts {
  keys: Keys;
  meter: Meter;
  pacer: Pacer;
  upstream: Upstream;
  checkPortal: (configuration: string) => Promise<void>;
  metrics: Metrics;
  logger: Logger;
}

type Sent = Extract<Delivery, { result: 'answered' | 'lost' }>;

const MAX_BODY_BYTES = 64 * 1024;
const MAX_AUDITED_CHARACTERS = 300;
/** How often a request that keeps missing its send window is checked again. */
const MAX_RECHECKS = 5;
const PASSED_HEADERS =
  /^(?:content-type|request-id|original-request|idempoten.*|retry-after|stripe-(?:version|should-retry|rate-limit.*))$/;

const NOT_SENT: Evidence = { outcome: 'rejected', replayed: false, objects: [] };
const NO_ANSWER: Evidence = { outcome: 'unknown', replayed: false, objects: [] };

/** One request's way through the vault: identify, read, wait its turn, admit, send, settle. */
export class Passage {
  readonly #parts: ProxyParts;
  readonly #incoming: IncomingMessage;
  readonly #claim: Claim;
  #audited = false;

  constructor(parts: ProxyParts, incoming: IncomingMessage) {
    this.#parts = parts;
    this.#incoming = incoming;
    const { method = '', url = '', headers, socket } = incoming;
    const idempotencyKey = headers['idempotency-key']?.toString();
    this.#claim = {
      id: uuidV7(),
      caller: forAudit(`${socket.remoteAddress ?? ''} ${headers['user-agent'] ?? ''}`.trim()),
      endpoint: forAudit(`${method} ${splitUrl(url).path}`),
      audited_key: idempotencyKey && forAudit(idempotencyKey),
    };
  }

  async reply(): Promise<Reply> {
    const { meter, metrics, logger } = this.#parts;
    try {
      const reply = await this.#pass();
      metrics.requests.inc({ verdict: 'allowed' });
      return reply;
    } catch (error) {
      if (!(error instanceof ProxyRefusal)) throw error;
      metrics.requests.inc({ verdict: error.code });
      if (!this.#audited) {
        const refused = { ...this.#claim, refusal: error.code };
        await meter.admit(refused).catch(() => logger.warn(refused, 'Could not audit a refusal'));
      }
      return refusalReply(error);
    }
  }

  async #pass(): Promise<Reply> {
    const { keys, pacer, checkPortal } = this.#parts;
    const { method = '', url = '', headers, socket } = this.#incoming;
    const body = await readBody(this.#incoming);
    const key = await this.#orUnavailable(keys.identify(credentialIn(headers.authorization)));
    if (key === undefined) throw new ProxyRefusal('key_invalid');
    this.#claim.key_id = key.policy.id;
    if (key.refusal !== null) throw new ProxyRefusal(key.refusal);

    const request = readRequest({ method, url, headers, body }, key.policy);
    Object.assign(this.#claim, request.effect);
    // The wait comes before the check, so that what was checked is still true when it is sent.
    const leave = await this.#orUnavailable(pacer.turn(request, () => socket.destroyed));
    try {
      if (request.endpoint === `POST ${PORTAL_SESSIONS}`) {
        await checkPortal(request.parameters.get('configuration') ?? '');
      }
      return await this.#forward(request, key.policy.id);
    } finally {
      leave();
    }
  }

  async #forward(request: StripeRequest, keyId: string): Promise<Reply> {
    const { keys, meter } = this.#parts;
    const checkedAt = performance.now();
    this.#audited = true;
    const verdict = await this.#orUnavailable(meter.admit(this.#claim)).catch((error: unknown) => {
      // The commit may have gone through with only its reply lost.
      void this.#settle(NOT_SENT, { refusal: 'vault_unavailable' });
      throw error;
    });
    if (verdict.refusal !== null) {
      if (verdict.refusal.startsWith('key_')) keys.forget(keyId);
      throw new ProxyRefusal(verdict.refusal, undefined, verdict.cap);
    }

    const sent = await this.#send(request, keyId, checkedAt).catch(async (error: unknown) => {
      if (error instanceof ProxyRefusal) await this.#settle(NOT_SENT, { refusal: error.code });
      throw error;
    });
    if (sent.result === 'lost') {
      await this.#settle(NO_ANSWER);
      return lostAnswerReply(sent.timedOut);
    }
    const { answer } = sent;
    await this.#settle(evidenceIn(request, answer), {
      admitted_at: verdict.admitted_at,
      stripe_status: answer.status,
      stripe_request_id: answer.headers['request-id']?.toString(),
    });
    await this.#heedRateLimit(request, answer);
    return replyWith(answer);
  }

  /** Throws a `ProxyRefusal` only if nothing was written to Stripe. */
  async #send(request: StripeRequest, keyId: string, firstCheckedAt: number): Promise<Sent> {
    const { keys, upstream, metrics } = this.#parts;
    const { endpoint } = request;
    let checkedAt = firstCheckedAt;
    for (let rechecks = 0; rechecks <= MAX_RECHECKS; rechecks += 1) {
      const stopTimer = metrics.stripeSeconds.startTimer({ endpoint });
      const delivery = await upstream.send(request, checkedAt + SEND_WINDOW_MS);
      if (delivery.result === 'unreachable') {
        const message = `The vault cannot reach Stripe: ${messageOf(delivery.error)}.`;
        throw new ProxyRefusal('vault_unavailable', message);
      }
      if (delivery.result !== 'too_late') {
        stopTimer();
        const status = delivery.result === 'lost' ? 'lost' : delivery.answer.status;
        metrics.stripeAnswers.inc({ endpoint, status });
        return delivery;
      }
      checkedAt = performance.now();
      const key = await this.#orUnavailable(keys.lookUp(keyId));
      if (key?.refusal !== null) throw new ProxyRefusal(key?.refusal ?? 'key_invalid');
    }
    throw new ProxyRefusal('vault_busy', "The vault's database is too slow. Try again shortly.");
  }

  #settle(evidence: Evidence, details?: Partial<Report>): Promise<void> {
    const { id, action, idempotency_key, digest } = this.#claim;
    const request = { request_id: id, action, idempotency_key, digest };
    return this.#parts.meter.settle(Object.assign(request, evidence, details));
  }

  async #heedRateLimit({ endpoint }: StripeRequest, answer: StripeAnswer): Promise<void> {
    // A lock timeout is also a 429, but is about one object and says nothing of our rate.
    if (answer.status !== 429 || answer.body.includes('lock_timeout')) return;
    const { pacer, logger } = this.#parts;
    await pacer
      .slowDown(endpoint)
      .catch((err: unknown) => logger.warn({ err }, 'Could not slow down'));
  }

  /** Before anything is sent, a database that fails is a reason to refuse. */
  async #orUnavailable<Result>(query: Promise<Result>): Promise<Result> {
    try {
      return await query;
    } catch (error) {
      if (error instanceof ProxyRefusal) throw error;
      this.#parts.logger.error({ cause: messageOf(error) }, 'The database failed');
      throw new ProxyRefusal('vault_unavailable');
    }
  }
}

function readBody(incoming: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    let body = '';
    incoming.on('data', (chunk: Buffer) => {
      // One character to a byte, which keeps the limit exact and lets the form parser see non-ASCII.
      if (body.length + chunk.length <= MAX_BODY_BYTES) body += chunk.toString('latin1');
      else reject(new ProxyRefusal('body_too_large', `A body may hold ${MAX_BODY_BYTES} bytes.`));
    });
    incoming.on('end', () => resolve(body));
    incoming.on('error', () => reject(new ProxyRefusal('request_malformed')));
  });
}

function forAudit(text: string): string {
  return redactSecrets(text).slice(0, MAX_AUDITED_CHARACTERS);
}

function replyWith({ status, headers, body }: StripeAnswer): Reply {
  const passed: Record<string, string> = {};
  for (const name in headers) {
    if (PASSED_HEADERS.test(name)) passed[name] = String(headers[name]);
  }
  // These two quote the start and the end of the Stripe key.
  const quotesKey = status === 401 || status === 403;
  return { status, headers: passed, body: quotesKey ? redactSecrets(body.toString()) : body };
}
