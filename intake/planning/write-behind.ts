/** Writes each batch while the next is being fetched. No write is still running when this settles. */
export async function writeBehind<Batch>(
  batches: AsyncIterable<Batch>,
  write: (batch: Batch) => Promise<void>,
): Promise<void> {
  let writing = Promise.resolve();
  try {
    for await (const batch of batches) {
      const previous = writing;
      writing = Promise.allSettled([previous, write(batch)]).then(throwFirstFailure);
      // A failure is heard at the next batch; until then it must not count as unhandled.
      writing.catch(() => undefined);
      await previous;
    }
  } finally {
    await writing;
  }
}

function throwFirstFailure(results: PromiseSettledResult<void>[]): void {
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
