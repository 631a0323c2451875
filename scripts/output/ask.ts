import { Refusal } from '../../core/platform/errors.js';
import { say } from './terminal.js';

export function warnIfLive({ account, livemode }: { account?: string; livemode?: boolean }): void {
  if (livemode) say(`LIVE key for ${account ?? ''}: this moves real money.`, ['red', 'bold']);
}

export function isAtTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** Goes on only with the operator's yes, or `--yes`. With neither, it refuses. */
export async function requireConsent(question: string, yes: boolean | undefined): Promise<void> {
  if (yes) return;
  if (!isAtTerminal()) {
    throw new Refusal(
      'There is no terminal to ask at, so nothing was done. Add --yes to go ahead.',
    );
  }
  const { confirm } = await import('@clack/prompts');
  const answer = await confirm({ message: question, initialValue: false, output: process.stderr });
  if (answer !== true) throw new Refusal('Nothing was done.');
}
