import type { ComponentChildren } from 'preact';
import type { RunName } from '../../../core/domain/run.js';
import type { Customers, SelectedBill, Selection } from '../../../core/index.js';
import { path } from '../../paths.js';
import type { Redirect, View, Visit } from '../../route.js';

/** Something that an operator does to bills, after seeing the money. */
export interface Act {
  label: string;
  suits: (bill: Pick<SelectedBill, 'status' | 'setAside' | 'reasonCode'>) => boolean;
  isForWholeRuns?: boolean;
  /** Undefined if it would do nothing. */
  propose: (subject: Subject, visit: Visit) => Promise<Proposal | undefined>;
}

/** The chosen bills that suit the act. For a whole run there are none, and `customers` is `all`. */
export interface Subject extends Selection {
  run: RunName;
  customers: Customers;
}

export interface Proposal {
  title: string;
  body: ComponentChildren;
  button: string;
  danger?: boolean;
  reason?: 'optional' | 'required';
  /** What the confirmation stands for. If this has changed by then, it is asked for again. */
  terms: unknown;
  hidden?: Record<string, string | undefined>;
  /** A field named `revised` and a button named `review`. Using either shows the confirmation anew. */
  revision?: ComponentChildren;
  /** A redirect with no address goes back to where the bills were chosen. */
  perform: (options: Visit['call'] & { reason?: string }) => Promise<View | Partial<Redirect>>;
}

export function requested({ id }: { id: string }): Redirect {
  return {
    redirect: path`/requests/${id}`,
    message: 'Nothing has been done yet: it waits for an approver.',
  };
}
