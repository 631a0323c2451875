// Reads the files that it is given. Any error but a refusal ends it, and so does a slow file.
import { Refusal } from '../../../core/platform/errors.js';
import { readRows } from '../../../core/sources/read-rows.js';

/** Of the processor's time, so that a busy machine does not fail it. */
const MAX_SECONDS = 4;

for (const path of process.argv.slice(2)) {
  const before = process.cpuUsage();
  try {
    for await (const batch of readRows({ kind: 'file', path }, {}).batches) batch.splice(0);
    console.log('read');
  } catch (error) {
    if (!(error instanceof Refusal)) throw new Error(`${path} crashed`, { cause: error });
    console.log('refused');
  }
  if (process.cpuUsage(before).user > MAX_SECONDS * 1e6) throw new Error(`${path} was slow`);
}
