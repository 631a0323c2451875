import { setCurrentDetails, setHandler, workflowInfo } from '@temporalio/workflow';
import type { Caller, NextAction, NextPage, Progress, Snapshot } from '../activities/index.js';
import { formatMoney } from '../core/domain/money.js';
import type { RunName } from '../core/domain/run.js';
import { STATUSES } from '../core/domain/statuses.js';
import { activities } from './activities.js';
import { progressQuery } from './messages.js';

/** Reads the run from the ledger, keeps the revision that it saw, and shows progress in the UI. */
export class LedgerView {
  #progress?: Progress;

  constructor(
    readonly run: RunName,
    public seenRevision = 0,
  ) {
    setHandler(progressQuery, () => this.#progress, {
      description: 'Bills and amounts by status, as last read from the ledger.',
    });
  }

  async nextAction(): Promise<NextAction | undefined> {
    return this.#remember(await activities.surveyRun(this.#caller()));
  }

  async pageAfter(afterSeq: number): Promise<NextPage | undefined> {
    return this.#remember(await activities.nextPage(this.#caller(), afterSeq));
  }

  async refresh(): Promise<void> {
    const progress = await activities.readProgress(this.run);
    if (progress) this.#show(progress);
  }

  #caller(): Caller {
    const driver = workflowInfo().firstExecutionRunId;
    return { ...this.run, driver, seenRevision: this.seenRevision };
  }

  #remember<Seen extends Snapshot>(seen: Seen | undefined): Seen | undefined {
    if (!seen) return undefined;
    this.seenRevision = seen.revision;
    this.#show(seen.progress);
    return seen;
  }

  #show(progress: Progress): void {
    this.#progress = progress;
    setCurrentDetails(asMarkdown(progress));
  }
}

function asMarkdown({ state, reason, counts, totals }: Progress): string {
  const lines = STATUSES.filter((status) => counts[status]).map((status) => {
    const sums = Object.entries(totals).flatMap(([currency, byStatus]) => {
      const amountMinor = byStatus[status];
      return amountMinor === undefined ? [] : [formatMoney({ amountMinor, currency })];
    });
    return `- **${counts[status] ?? 0} ${status}**: ${sums.join(', ')}`;
  });
  const why = reason === null ? '' : `: \`${reason.replace(/[`\n]/g, ' ')}\``;
  return [`The run is **${state}**${why}`, '', ...lines].join('\n');
}
