import type { ProvidedContext } from 'vitest';
import type { TestProject } from 'vitest/node';

type Cleanup = () => unknown;

/** Starts something, says with `defer` how to undo each step, and returns what tests may inject. */
export type Resource = (defer: (cleanup: Cleanup) => void) => Promise<Partial<ProvidedContext>>;

// Each project loads its own copy of this module, so what they share hangs on the process.
const holder = globalThis as { billonceResources?: Map<string, ReturnType<Resource>> };
const started = (holder.billonceResources ??= new Map());

/** A global set-up that starts the resources side by side, each at most once in a run. */
export function provide(...resources: Resource[]) {
  return async (project: TestProject) => {
    const cleanups: Cleanup[] = [];
    const teardown = async () => {
      while (cleanups.length > 0) await cleanups.pop()?.();
    };
    const starting = resources.map((resource) => {
      if (!started.has(resource.name)) {
        started.set(
          resource.name,
          resource((cleanup) => cleanups.push(cleanup)),
        );
      }
      return started.get(resource.name);
    });
    for (const outcome of await Promise.allSettled(starting)) {
      if (outcome.status === 'rejected') {
        await teardown();
        throw outcome.reason;
      }
      for (const [key, value] of Object.entries(outcome.value)) {
        project.provide(key as keyof ProvidedContext, value as string);
      }
    }
    return teardown;
  };
}
