import type { VNode } from 'preact';
import { periodName } from '../core/domain/period.js';
import type { Alerts } from '../core/index.js';
import { Notice } from './parts/index.js';
import { runPath } from './paths.js';

export function Banners({ livemode, stall, stoppedRuns }: Alerts): VNode {
  return (
    <aside id="banners" aria-label="Alerts">
      {stall && (
        <Notice tone="bad">
          <b>Collection has stopped:</b> {stall.cause}. Tell whoever runs billonce.
        </Notice>
      )}
      {stoppedRuns.map((run) => (
        <Notice tone={run.state === 'halted' ? 'bad' : 'warning'}>
          <b>Collection has stopped</b> for{' '}
          <a href={runPath(run)}>
            {periodName(run.period)} ({run.series})
          </a>
          : {run.state === 'halted' ? 'billonce halted the run' : 'the run is paused'}.
        </Notice>
      ))}
      {livemode && (
        <Notice tone="warning">
          <b>Live:</b> charges and refunds made here move real money.
        </Notice>
      )}
    </aside>
  );
}
