import type { FastifyRequest } from 'fastify';
import { Refusal, type RefusalCode } from '../core/index.js';
import { messageOf } from '../core/platform/errors.js';
import type { Logger } from '../core/platform/logger.js';
import { redactSecrets } from '../core/platform/secrets.js';
import { Heading } from './parts/index.js';
import type { View } from './route.js';

/** A request that is turned away before it reaches the library. */
export class Rejection extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

const STATUS_OF_REFUSAL: Partial<Record<RefusalCode, number>> = {
  invalid_options: 400,
  unauthenticated: 403,
  forbidden: 403,
  not_found: 404,
  stale_preview: 409,
};

const TITLES: Record<number, string> = {
  403: 'You cannot do that',
  404: 'Not found',
  409: 'This has changed',
  413: 'That is too large',
  429: 'Too many tries',
  500: 'Something went wrong',
};

const UNEXPECTED =
  'billonce could not finish this. If you were changing something, look at whether it took effect ' +
  'before you try again. If this goes on, tell whoever runs billonce: its log has the cause.';

export function statusOf(error: unknown): number {
  if (error instanceof Refusal) return STATUS_OF_REFUSAL[error.code] ?? 422;
  // Fastify and its plugins mark what is the client's fault in the same way as a rejection.
  const isMarked =
    error instanceof Rejection || String((error as { code?: unknown }).code).startsWith('FST_');
  return (isMarked && (error as Partial<Rejection>).statusCode) || 500;
}

export function errorView(error: unknown, back = '/'): View {
  const status = statusOf(error);
  const title = TITLES[status] ?? 'That was not done';
  const problems = error instanceof Refusal ? error.problems : [];
  return {
    title,
    status,
    body: (
      <>
        <Heading title={title} />
        <section class="stack confirmation">
          <p>{status === 500 ? UNEXPECTED : redactSecrets((error as Error).message)}</p>
          {problems.length > 0 && (
            <ul>
              {problems.map((problem) => (
                <li>{redactSecrets(problem)}</li>
              ))}
            </ul>
          )}
          <div class="actions">
            <a class="button" href={back}>
              {back === '/' ? 'Go to the first page' : 'Go back'}
            </a>
          </div>
        </section>
      </>
    ),
  };
}

/** It logs the route's pattern, since an address may hold a sign-in code or a customer's name. */
export function logIfUnexpected(logger: Logger, request: FastifyRequest, error: unknown): void {
  if (statusOf(error) !== 500) return;
  const stack = error instanceof Error ? error.stack : undefined;
  logger.error(
    { method: request.method, route: request.routeOptions.url, stack },
    messageOf(error),
  );
}
