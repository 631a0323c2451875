import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from '@temporalio/client';
import pRetry from 'p-retry';
import { OUTCOME_ATTRIBUTE, SEARCH_ATTRIBUTES } from '../../workflows/messages.js';
import { MINUTE_MS, SECOND_MS } from '../platform/duration.js';
import { Refusal, messageOf } from '../platform/errors.js';

/** `temporal.api.enums.v1.IndexedValueType`. */
const KEYWORD = 2;
const NAMES: string[] = Object.values(SEARCH_ATTRIBUTES).map(({ name }) => name);
/** Each Temporal host caches the attributes, and can take this long to learn of a new one. */
const CACHE_MS = MINUTE_MS;
const CHECK_TIMEOUT_MS = 10 * SECOND_MS;

/** Returns once the namespace has the required search attributes, which it adds if it must and may. */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  if (await hasSearchAttributes(client)) return;
  const { namespace } = client.options;
  try {
    await addSearchAttributes(client, NAMES);
  } catch (error) {
    throw new Refusal(
      `The Temporal namespace ${namespace} needs the Keyword search attributes ${NAMES.join(', ')}, ` +
        `and billonce could not add them (${messageOf(error)}). Have its administrator add them.`,
    );
  }
  await untilAttributesAreKnown(() => useSearchAttributes(client, NAMES));
}

/**
 * Gives a function that says whether workflows may set the optional outcome attribute, and keeps
 * its answer current until `stopping`. Tries once to add the attribute. Never fails.
 */
export async function watchOutcomeAttribute(
  client: Client,
  stopping: AbortSignal,
): Promise<() => boolean> {
  const names = [OUTCOME_ATTRIBUTE.name];
  let usable = false;
  let wasMissing = false;
  let triedToAdd = false;

  async function check(): Promise<void> {
    const missing = !(await hasSearchAttributes(client, names));
    // A new attribute is used only from the next check on, when every Temporal host knows it.
    usable = !missing && !wasMissing;
    wasMissing = missing;
    // The required ones go first, since a namespace has room for only a few.
    if (!missing || triedToAdd || !(await hasSearchAttributes(client))) return;
    triedToAdd = true;
    await addSearchAttributes(client, names);
    wasMissing = false;
  }
  const tryCheck = (): Promise<void> =>
    client.withDeadline(Date.now() + CHECK_TIMEOUT_MS, check).catch(() => undefined);

  async function keepChecking(): Promise<void> {
    const options = { signal: stopping, ref: false };
    while (await sleep(CACHE_MS, true, options).catch(() => false)) await tryCheck();
  }

  await tryCheck();
  void keepChecking();
  return () => usable;
}

export function hasSearchAttributes(client: Client, names = NAMES): Promise<boolean> {
  return useSearchAttributes(client, names).then(
    () => true,
    (error: unknown) => {
      if (isAboutSearchAttributes(error)) return false;
      throw error;
    },
  );
}

export async function untilAttributesAreKnown(call: () => Promise<unknown>): Promise<void> {
  await pRetry(call, {
    retries: Infinity,
    minTimeout: 100,
    maxTimeout: 2000,
    maxRetryTime: 1.5 * CACHE_MS,
    shouldRetry: ({ error }) => isAboutSearchAttributes(error),
  });
}

export function isAboutSearchAttributes(error: unknown): boolean {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return /search attribute/i.test(messageOf(cause));
}

function addSearchAttributes({ connection, options }: Client, names: string[]): Promise<unknown> {
  return connection.operatorService.addSearchAttributes({
    namespace: options.namespace,
    searchAttributes: Object.fromEntries(names.map((name) => [name, KEYWORD])),
  });
}

/** Listing them takes an administrator's rights, and a query that uses them does not. */
function useSearchAttributes(
  { workflowService, options }: Client,
  names: string[],
): Promise<unknown> {
  const query = names.map((name) => `${name} = 'probe'`).join(' AND ');
  return workflowService.countWorkflowExecutions({ namespace: options.namespace, query });
}
