import { z } from 'zod';
import { ensureVaultToStop } from '../../embedded/services.js';
import {
  ACTOR_OPTIONS,
  type ActorOptions,
  type CallOptions,
  type Run,
  checkOptions,
  showsToken,
} from '../call.js';
import {
  RUN_COMMANDS,
  type RunCommand,
  type RunName,
  type RunState,
  runLabel,
} from '../domain/run.js';
import { Refusal, messageOf, withCode } from '../platform/errors.js';
import { vaultOf } from '../vault.js';
import { runNameFrom } from './run-name.js';

export interface SignalOptions extends ActorOptions, CallOptions {
  /** With `resume`: do not pause again on a spike in declines. */
  allowDeclines?: boolean;
  /** With `revoke`: called once the vault blocks the run's charges, even if the ledger is down. */
  onVaultShut?: (run: RunName) => void;
}

export interface Signalled extends RunName {
  state: RunState | 'finished';
  /** False if the run was already in that state. */
  changed: boolean;
  /** Why the workflow could not be signalled. The stop holds, and the workflow will find it. */
  unheard?: string;
}

export async function signal(
  { period, series }: Run,
  command: RunCommand,
  options: SignalOptions = {},
): Promise<Signalled> {
  if (!RUN_COMMANDS.includes(command)) {
    throw new Refusal(`Send ${RUN_COMMANDS.join(', ')}.`, [], 'invalid_options');
  }
  checkOptions(options, {
    ...ACTOR_OPTIONS,
    allowDeclines: z.boolean(),
    onVaultShut: z.function(),
  });
  const name = runNameFrom(period, series);
  if (command !== 'revoke') return tellLedger(name, command, options);

  if (showsToken(options)) await (await import('../users/authority.js')).checkTokenToStop(options);
  // The vault and the ledger each stop the run alone, so neither waits for the other or fails it.
  const [vault, ledger] = await Promise.allSettled([
    shutVault(name, options),
    tellLedger(name, command, options),
  ]);
  if (vault.status === 'fulfilled') {
    if (ledger.status === 'rejected') throw ledger.reason;
    return ledger.value;
  }
  const opening = ledger.status === 'fulfilled' ? 'The ledger has stopped the run, but the' : 'The';
  const error = new Error(
    `${opening} vault was not shut (${messageOf(vault.reason)}). Revoke again once it answers.`,
    { cause: vault.reason },
  );
  throw withCode(error, 'vault_unavailable');
}

async function shutVault(name: RunName, options: SignalOptions): Promise<void> {
  await vaultOf(await ensureVaultToStop(options.environment)).closeGrant(runLabel(name));
  options.onVaultShut?.(name);
}

/** Its code is loaded late, so that a revoke is on its way to the vault by then. */
async function tellLedger(
  name: RunName,
  command: RunCommand,
  options: SignalOptions,
): Promise<Signalled> {
  const { resume, stop } = await import('./commands.js');
  return command === 'resume' ? resume(name, options) : stop(name, command, options);
}
