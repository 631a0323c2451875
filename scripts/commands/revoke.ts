import { runLabel } from '../../billing/run.js';
import { vaultOf } from '../../runs/connections.js';
import { runNameFrom } from '../../runs/run-name.js';
import { ensureServices } from '../../stack/services.js';
import { say } from '../output/terminal.js';
import type { RunFlags } from '../run-options.js';
import { stopCommand } from '../stop-command.js';

export const command = stopCommand('revoke', 'Every unpaid bill is being cancelled.')
  // Before the ledger is opened at all, so that the money stops even if the ledger is down.
  .hook('preAction', async (revoke) => {
    const name = runNameFrom(revoke.args[0] ?? '', revoke.opts<RunFlags>().series);
    await vaultOf(await ensureServices(['vault'])).closeGrant(runLabel(name));
    say(`The vault now lets no charge through for ${name.series} ${name.period}.`);
  });
