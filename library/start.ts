import { z } from 'zod';
import type { RunName } from '../billing/run.js';
import { EVERY_SERVICE, withConnections } from '../runs/connections.js';
import { type ApprovalOptions, startRun } from '../runs/start.js';
import { workflowLink } from '../runs/workflow.js';
import { type CallOptions, checkOptions } from './call.js';

export interface StartOptions extends ApprovalOptions, CallOptions {}

/** Approves a plan and starts charging. Starting it again charges only what is still owed. */
export async function start(
  planId: string,
  options: StartOptions = {},
): Promise<RunName & { temporalUiUrl?: string }> {
  checkOptions(options, { batched: z.boolean(), allowDeclines: z.boolean(), actor: z.string() });
  return withConnections(
    EVERY_SERVICE,
    async (connections) => {
      const run = await startRun(connections, planId, options);
      return { ...run, temporalUiUrl: workflowLink(connections.settings, run) };
    },
    options.environment,
  );
}
