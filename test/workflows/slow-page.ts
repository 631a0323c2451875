import { sleep } from '@temporalio/workflow';
import { ChildPacer } from '../../workflows/child-pacer.js';

/** Timers stand in for children, so that the test decides how long they take to start. */
export function slowPage(children: number, lagMs: number) {
  const pacer = new ChildPacer();
  const started = lagMs > 0 ? sleep(lagMs) : Promise.resolve();
  const results = Array.from({ length: children }, (_, index) => {
    const result = () => sleep(100 * (index + 1)).then(() => index);
    return pacer.run(() => started.then(() => ({ result })));
  });
  return Promise.all(results);
}
