import { stopCommand } from '../stop-command.js';

export const command = stopCommand(
  'revoke',
  ['database', 'vault'],
  'No new charge can leave for Stripe, and every unpaid bill is being cancelled.',
);
