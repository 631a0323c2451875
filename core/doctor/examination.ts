import { Refusal, messageOf } from '../platform/errors.js';
import { redactSecrets } from '../platform/secrets.js';

/** How long a server has to answer. */
export const TIMEOUT_MS = 5000;

/** In the order in which they are shown. */
const CHECKS = [
  'settings',
  'database',
  'disk',
  'ledger schema',
  'vault schema',
  'vault',
  'admin token',
  'worker token',
  'stripe key',
  'stripe account',
  'stripe permissions',
  'customer portal',
  'temporal',
  'search attributes',
  'worker',
  'notifications',
  'mail server',
  'mail',
] as const;

export type Check = (typeof CHECKS)[number];

export interface Verdict {
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  remedy?: string;
}

export interface Finding extends Verdict {
  name: Check;
}

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });

export function failed(detail: string, remedy: string): Verdict {
  return { status: 'failed', detail, remedy };
}

export function warning(detail: string, remedy: string): Verdict {
  return { status: 'warning', detail, remedy };
}

export function notRunning(setting: string): Verdict {
  return failed('not running', `Run \`billonce up\`, or set ${setting} to use your own.`);
}

export class Examination {
  readonly #verdicts = new Map<Check, Verdict>();

  /** Says whether the check passed. If `judge` throws, it fails with `remedy` or the refusal's advice. */
  async check(
    name: Check,
    judge: () => Verdict | Promise<Verdict>,
    remedy = 'Fix the cause, and run `billonce doctor` again.',
  ): Promise<boolean> {
    let verdict: Verdict;
    try {
      verdict = await judge();
    } catch (error) {
      verdict =
        error instanceof Refusal
          ? failed(error.problems.join('; ') || 'refused', error.message.replace(/:$/, '.'))
          : failed(messageOf(error), remedy);
    }
    this.#verdicts.set(name, { ...verdict, detail: redactSecrets(verdict.detail) });
    return verdict.status !== 'failed';
  }

  get findings(): Finding[] {
    const unreached: Verdict = { status: 'skipped', detail: 'waits on a check that failed' };
    return CHECKS.map((name) => ({ name, ...(this.#verdicts.get(name) ?? unreached) }));
  }
}
