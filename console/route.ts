import type { ComponentChildren } from 'preact';
import type { Role } from '../core/domain/roles.js';
import type { CallOptions, User } from '../core/index.js';

/** A signed-in user's request. */
export interface Visit {
  user: User;
  /** Whether the two-person rule is on. */
  twoPeople: boolean;
  /** To spread into every library call. The console has no authority but this user's token. */
  call: Required<Pick<CallOptions, 'environment' | 'token'>>;
  url: URL;
  params: Record<string, string>;
  query: URLSearchParams;
  /** Empty in a GET. */
  form: URLSearchParams;
  file?: UploadedFile;
  /** Whether the user has at least this role. It decides what to offer: the library enforces. */
  may: (role: Role) => boolean;
  /** For work that goes on after the answer. A refusal is no failure, and is not logged. */
  logFailure: (error: unknown) => void;
}

export interface UploadedFile {
  /** As the browser gave it. It is never part of `path`. */
  name: string;
  /** Removed once the handler returns, unless the handler has moved it. */
  path: string;
  bytes: number;
}

export type Tone = 'good' | 'warning' | 'bad';

export interface View {
  title: string;
  body: ComponentChildren;
  status?: number;
  /** In place of the usual note on times and amounts. */
  footer?: string;
}

export interface Redirect {
  redirect: string;
  /** Shown once, on the next page. */
  message?: string;
  tone?: Tone;
}

export interface Download {
  filename: string;
  contentType: string;
  /** Calls `send` once with the text, as the library's `report` and `exportPlan` do with `to`. */
  write: (send: (text: AsyncIterable<string>) => Promise<void>) => Promise<unknown>;
}

export type Answer = View | Redirect | Download;

export interface Route {
  method: 'GET' | 'POST';
  path: string;
  /** The least role that may use it. */
  role: Role;
  handle: (visit: Visit) => Answer | Promise<Answer>;
  /** The largest file that it takes. Without this, it takes none. */
  maxUploadBytes?: number;
}

export function get(path: string, role: Role, handle: Route['handle']): Route {
  return { method: 'GET', path, role, handle };
}

/**
 * A form that is answered with a redirect has been done: sending it again only repeats the
 * redirect. One that is answered with a view or a refusal has not, and may be sent again.
 */
export function post(
  path: string,
  role: Role,
  handle: Route['handle'],
  options: Pick<Route, 'maxUploadBytes'> = {},
): Route {
  return { method: 'POST', path, role, handle, ...options };
}
