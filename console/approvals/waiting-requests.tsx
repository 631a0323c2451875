import type { VNode } from 'preact';
import { type ApprovalRequest, listRequests } from '../../core/index.js';
import { Notice } from '../parts/index.js';
import { path } from '../paths.js';
import { moneyText } from '../plans/parts.js';
import type { Visit } from '../route.js';
import { customersIn, titleOf, totalsOf } from './request-terms.js';

/** The waiting requests that name any of these customers. */
export async function waitingFor(
  customers: string[],
  call: Visit['call'],
): Promise<ApprovalRequest[]> {
  const found: ApprovalRequest[] = [];
  let after: string | undefined;
  do {
    const { items, next } = await listRequests({ ...call, status: 'waiting', after });
    found.push(...items.filter((each) => customersIn(each).some((id) => customers.includes(id))));
    after = next ?? undefined;
  } while (after !== undefined);
  return found;
}

export function WaitingRequests({ requests }: { requests: ApprovalRequest[] }): VNode {
  return (
    <>
      {requests.map((request) => (
        <Notice tone="warning">
          <b>
            A {request.kind} of {moneyText({ totals: totalsOf(request) })} already waits for
            approval.
          </b>{' '}
          {request.madeBy} asked for it:{' '}
          <a href={path`/requests/${request.id}`}>{titleOf(request)}</a>
        </Notice>
      ))}
    </>
  );
}
