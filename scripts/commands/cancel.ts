import { stopCommand } from '../stop-command.js';

export const command = stopCommand(
  'cancel',
  'Charges in flight finish, and every other unpaid bill is being cancelled.',
);
