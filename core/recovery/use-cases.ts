import { z } from 'zod';
import {
  ACTOR_OPTIONS,
  type ActorOptions,
  type CallOptions,
  type Run,
  checkOptions,
  checkRequired,
} from '../call.js';
import { runNameFrom } from '../runs/run-name.js';
import { withAuthority } from '../users/authority.js';
import { type Authentication, authenticationsOf } from './authentication.js';
import { type BillsLink, linkForBills } from './link-for-bills.js';

const CUSTOMER = { customer: z.string().trim().min(1) };

export function link(
  run: Run,
  customer: string,
  options: ActorOptions & CallOptions = {},
): Promise<BillsLink> {
  checkRequired({ customer }, CUSTOMER);
  checkOptions(options, ACTOR_OPTIONS);
  const name = runNameFrom(run.period, run.series);
  return withAuthority('operator', ['database', 'vault'], options, async (connections, caller) =>
    linkForBills(await connections.context(), name, customer, caller),
  );
}

export function paymentsToAuthenticate(
  customer: string,
  options: CallOptions = {},
): Promise<Authentication[]> {
  checkRequired({ customer }, CUSTOMER);
  checkOptions(options, {});
  return withAuthority('operator', ['database', 'vault'], options, async (connections) =>
    authenticationsOf(await connections.context(), customer),
  );
}
