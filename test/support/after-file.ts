const cleanups: (() => unknown)[] = [];

/** For helpers, which are loaded once for many files: their own `afterAll` would serve only the first. */
export function afterFile(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

export async function cleanUpFile(): Promise<void> {
  while (cleanups.length > 0) await cleanups.pop()?.();
}
