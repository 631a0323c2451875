import { Argument, Command } from 'commander';
import {
  Refusal,
  approveRequest,
  listRequests,
  pendingWork,
  readPlan,
  rejectPlan,
  rejectRequest,
  setRule,
  showRequest,
  showRule,
} from '../../core/index.js';
import { approveMadePlan } from '../approve-plan.js';
import { reasonOption } from '../intervention.js';
import { requestLines, waitingLines } from '../output/approvals.js';
import { requireConsent, warnIfLive } from '../output/ask.js';
import { planDocument, planLines } from '../output/plan.js';
import { print, printJson, say } from '../output/terminal.js';
import { allOf } from '../pages.js';

interface Flags {
  json?: true;
  yes?: true;
  reason?: string;
}

const ID = ['<id>', "a plan's or a request's id"] as const;

export const command = new Command('approvals');

subcommand('list', 'List the plans and requests that wait for approval', {
  isDefault: true,
}).action(async ({ json }: Flags) => {
  const { awaitingApproval: plans } = await pendingWork();
  const requests = await allOf((page) => listRequests({ ...page, status: 'waiting' }));
  if (json) printJson({ plans, requests });
  else for (const line of waitingLines(plans, requests)) print(line);
});

subcommand('show', 'Show what approving it would do')
  .argument(...ID)
  .action(async (id: string, { json }: Flags) => {
    const shown = isPlan(id) ? await readPlan(id) : await showRequest(id);
    if (json) printJson('kind' in shown ? shown : planDocument(shown));
    else for (const line of 'kind' in shown ? requestLines(shown) : planLines(shown)) print(line);
  });

subcommand('approve', 'Show it, ask, and do exactly that')
  .argument(...ID)
  .option('--yes', 'do not ask')
  .action(async (id: string, flags: Flags) => {
    if (isPlan(id)) return approveMadePlan(id, flags);
    const request = await showRequest(id);
    for (const line of requestLines(request)) say(line);
    if (request.kind !== 'ceiling') warnIfLive(request.preview);
    if (request.status === 'waiting')
      await requireConsent(`Approve this ${request.kind}?`, flags.yes);
    const approved = await approveRequest(id);
    if (flags.json) printJson(approved);
    else print(`The ${approved.kind} is approved.`);
  });

subcommand('reject', 'Reject it, or withdraw a request of your own')
  .argument(...ID)
  .addOption(reasonOption('why, for its maker and the record').makeOptionMandatory())
  .action(async (id: string, { json, reason }: Flags & { reason: string }) => {
    await (isPlan(id) ? rejectPlan : rejectRequest)(id, { reason });
    if (json) printJson({ id, status: 'rejected' });
    else print(`${id} is rejected.`);
  });

subcommand('rule', 'Show the two-person rule, or turn it on or off')
  .addArgument(new Argument('[state]', 'what to turn it to').choices(['on', 'off']))
  .addOption(reasonOption('why, for the record'))
  .action(async (state: string | undefined, { json, reason }: Flags) => {
    const rule = await (state ? setRule({ twoPeople: state === 'on', reason }) : showRule());
    if (json) printJson(rule);
    else if (rule.twoPeople) print('The two-person rule is on: nobody approves what they made.');
    else print('The two-person rule is off.');
  });

function subcommand(name: string, description: string, options?: { isDefault: true }): Command {
  return command
    .command(name, options)
    .description(description)
    .option('--json', 'print one JSON document');
}

function isPlan(id: string): boolean {
  if (/^(plan|request)_/.test(id)) return id.startsWith('plan_');
  throw new Refusal('Give an id that `billonce approvals` lists: plan_... or request_...');
}
