import { stopCommand } from '../stop-command.js';

export const command = stopCommand(
  'pause',
  'Charges in flight finish, and no other starts until it is resumed.',
);
