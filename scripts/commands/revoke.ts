import { stopCommand } from '../stop-command.js';

export const command = stopCommand('revoke', 'Every unpaid bill is being cancelled.');
