/** A run collects one series' bills for one period. Both are in their canonical spelling. */
export interface RunName {
  series: string;
  period: string;
}

/**
 * Only an `active` run charges. An operator pauses; billonce halts. `resume` ends either, but only a
 * new approval reopens a run that is `cancelled` or `revoked`.
 */
export type RunState = 'active' | 'paused' | 'halted' | 'cancelled' | 'revoked';

export const RUN_COMMANDS = ['pause', 'resume', 'cancel', 'revoke'] as const;
export type RunCommand = (typeof RUN_COMMANDS)[number];

export const DEFAULT_SERIES = 'monthly';

/** Neither part can hold a colon, so two runs never share a label. It also names the vault's grant. */
export function runLabel({ series, period }: RunName): string {
  return `${series}:${period}`;
}

export function canonicalSeries(text: string): string | undefined {
  const series = text.trim().toLowerCase();
  return /^[a-z0-9][a-z0-9_-]{0,39}$/.test(series) ? series : undefined;
}
