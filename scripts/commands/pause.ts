import { stopCommand } from '../stop-command.js';

export const command = stopCommand(
  'pause',
  ['database'],
  'Charges in flight finish, and no other starts until it is resumed.',
);
