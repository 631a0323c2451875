import { createHash } from 'node:crypto';
import { type Selection, plural, readRunProgress, selectBills } from '../../../core/index.js';
import { Rejection } from '../../error-page.js';
import { Confirmation, Field, Notice } from '../../parts/index.js';
import { runPath } from '../../paths.js';
import type { Answer, Visit } from '../../route.js';
import { RunHeading } from '../parts.js';
import { entryOf, reasonOf, runOf } from '../visit.js';
import { ACTS } from './index.js';

const MOST_BILLS = 100;
const NO_SELECTION: Selection = { bills: [], names: { bill: [], 'set-aside': [] }, nextPart: 1 };

/**
 * Every act on bills. The first post shows what it would do. The second works that out again, and
 * does it only if it is still what was shown, so no amount is ever taken from the browser.
 */
export async function confirmOrAct(visit: Visit): Promise<Answer> {
  const { call, form, url } = visit;
  const act = entryOf(ACTS, visit.params.act);
  const { run, state } = await readRunProgress(runOf(visit), call);
  const back = /^\/(runs|customers)\/[!-~]*$/.exec(form.get('back') ?? '')?.[0] ?? runPath(run);
  const nothingDone = (message: string): Answer => ({ redirect: back, message, tone: 'warning' });

  const isWholeRun = form.get('scope') === 'run' && act.isForWholeRuns === true;
  const chosen = isWholeRun ? [] : form.getAll(form.get('scope') === 'listed' ? 'listed' : 'bill');
  if (chosen.length > MOST_BILLS) throw new Rejection(400, `Choose at most ${MOST_BILLS} bills.`);
  if (chosen.length === 0 && !isWholeRun) return nothingDone('Tick at least one bill first.');
  const { bills } = await selectBills(run, chosen, call);
  const keys = bills.filter(act.suits).map(({ key }) => key);

  const selection = isWholeRun ? NO_SELECTION : await selectBills(run, keys, call);
  const customers = isWholeRun ? 'all' : selection.names.bill;
  const proposal =
    isWholeRun || keys.length > 0
      ? await act.propose({ ...selection, run, customers }, visit)
      : undefined;
  if (!proposal)
    return nothingDone(`Nothing was done: “${act.label}” applies to none of those bills now.`);

  const shown = createHash('sha256')
    .update(JSON.stringify([keys, proposal.terms]))
    .digest('hex');
  const reason = reasonOf(visit);
  const isConfirming = form.has('shown') && !form.has('review') && !form.get('revised')?.trim();
  if (isConfirming && form.get('shown') === shown) {
    if (proposal.reason === 'required' && !reason)
      throw new Rejection(400, 'Say why, for the record.');
    const answer = await proposal.perform({ ...call, reason });
    return 'body' in answer ? answer : { redirect: back, ...answer };
  }

  const { title, body, button, danger } = proposal;
  const choice = { back, bill: keys, scope: isWholeRun ? 'run' : 'ticked' };
  const leftOut = bills.length - keys.length;
  return {
    title,
    status: isConfirming ? 409 : 200,
    body: (
      <>
        <RunHeading run={run} title={`${title}?`} />
        <Confirmation
          action={url.pathname}
          hidden={{ ...choice, ...proposal.hidden, shown }}
          button={button}
          danger={danger}
          back={back}
        >
          {isConfirming && (
            <Notice tone="warning">
              <b>These bills have changed, so nothing was done.</b> This is how they stand now.
              {isWholeRun && ' If this keeps happening, pause the run first.'}
            </Notice>
          )}
          {leftOut > 0 && (
            <Notice>This does not apply to {plural(leftOut, 'bill')} that you chose.</Notice>
          )}
          {state !== 'active' && state !== 'finished' && (
            <Notice>The run is {state}, and charges nothing while it stays so.</Notice>
          )}
          {body}
          {proposal.reason && (
            <Field
              label={proposal.reason === 'required' ? 'Why' : 'Why (optional)'}
              name="reason"
              value={reason}
              required={proposal.reason === 'required'}
            />
          )}
          {proposal.revision}
        </Confirmation>
      </>
    ),
  };
}
