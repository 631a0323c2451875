import { inject } from 'vitest';

/** Every test file shares this server, so each needs its own task queue and workflow ids. */
export function temporalAddress(): string {
  return inject('temporalAddress');
}

export function temporalUiUrl(): string {
  return inject('temporalUiUrl');
}
