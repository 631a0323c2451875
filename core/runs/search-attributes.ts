import type { Client } from '@temporalio/client';
import pRetry from 'p-retry';
import { SEARCH_ATTRIBUTES } from '../../workflows/messages.js';
import { MINUTE_MS } from '../platform/duration.js';
import { Refusal, messageOf } from '../platform/errors.js';

/** `temporal.api.enums.v1.IndexedValueType`. */
const KEYWORD = 2;
const NAMES = Object.values(SEARCH_ATTRIBUTES).map(({ name }) => name);

/** Returns once the namespace has our search attributes, which it adds if it must and may. */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  if (await hasSearchAttributes(client)) return;
  const { namespace } = client.options;
  try {
    await client.connection.operatorService.addSearchAttributes({
      namespace,
      searchAttributes: Object.fromEntries(NAMES.map((name) => [name, KEYWORD])),
    });
  } catch (error) {
    throw new Refusal(
      `The Temporal namespace ${namespace} needs the Keyword search attributes ${NAMES.join(', ')}, ` +
        `and billonce could not add them (${messageOf(error)}). Have its administrator add them.`,
    );
  }
  await untilAttributesAreKnown(() => useSearchAttributes(client));
}

export function hasSearchAttributes(client: Client): Promise<boolean> {
  return useSearchAttributes(client).then(
    () => true,
    (error: unknown) => {
      if (isAboutSearchAttributes(error)) return false;
      throw error;
    },
  );
}

/** Each Temporal host caches the attributes, and can take a minute to learn of new ones. */
export async function untilAttributesAreKnown(call: () => Promise<unknown>): Promise<void> {
  await pRetry(call, {
    retries: Infinity,
    minTimeout: 100,
    maxTimeout: 2000,
    maxRetryTime: 1.5 * MINUTE_MS,
    shouldRetry: ({ error }) => isAboutSearchAttributes(error),
  });
}

export function isAboutSearchAttributes(error: unknown): boolean {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return /search attribute/i.test(messageOf(cause));
}

/** Listing them takes an operator's rights, and using them does not. */
function useSearchAttributes({ workflowService, options }: Client): Promise<unknown> {
  const query = NAMES.map((name) => `${name} = 'probe'`).join(' AND ');
  return workflowService.countWorkflowExecutions({ namespace: options.namespace, query });
}
