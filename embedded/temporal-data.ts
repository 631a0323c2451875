import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';

const EXERCISE_TIMEOUT_MS = 20_000;

/** What SQLite says of a damaged file, or one with another version's tables. Not of a full disk. */
export const UNREADABLE =
  /no such (table|column)|has no column named|file is not a database|disk image is malformed/;

/**
 * The server never upgrades its file, and starts on one that lacks tables. Writing and reading a
 * workflow makes it log that now, and not in the middle of a run.
 */
export async function exerciseStorage(address: string, namespace: string): Promise<void> {
  const { Client, Connection } = await import('@temporalio/client');
  // With no interceptors, a call that fails is not tried again.
  const connection = Connection.lazy({ address, interceptors: [] });
  const { workflow } = new Client({ connection, namespace });
  const workflowId = `storage-check-${randomUUID()}`;
  try {
    await connection.withDeadline(Date.now() + EXERCISE_TIMEOUT_MS, async () => {
      const options = {
        workflowId,
        taskQueue: 'storage-check',
        workflowExecutionTimeout: '1m',
      } as const;
      await (await workflow.start('storageCheck', options)).terminate();
      await workflow.count();
      const workflowExecution = { workflowId };
      await connection.workflowService.deleteWorkflowExecution({ namespace, workflowExecution });
    });
  } catch {
    // The server's log tells a bad file from a slow start, and only a bad file matters here.
  } finally {
    await connection.close();
  }
}

/** Moves the whole folder in one step, since the file is unusable without its write-ahead log. */
export async function setDataAside(folder: string): Promise<string> {
  const kept = `${folder}-unreadable-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}`;
  await rename(folder, kept);
  return (
    `Temporal could not read its data, as can happen after its CLI is upgraded, so it has started afresh. ` +
    `The old data is in ${kept}. No bill is lost: \`billonce status\` lists the runs, and ` +
    '`billonce resume` carries on with each that was open.'
  );
}
