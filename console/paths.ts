import type { RunName } from '../core/domain/run.js';

/** A template tag that encodes each value, so that users' text cannot change where a link leads. */
export function path(literals: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(literals, ...values.map(encodeURIComponent));
}

export function planPath(id: string): string {
  return path`/plans/${id}`;
}

export function runPath({ series, period }: RunName): string {
  return path`/runs/${series}/${period}`;
}

export function customerPath(customer: string): string {
  return path`/customers/${customer}`;
}
