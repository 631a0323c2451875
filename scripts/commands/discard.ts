import { Command } from 'commander';
import { discard } from '../../core/index.js';
import { print } from '../output/terminal.js';

export const command = new Command('discard')
  .argument('<plan>', "the plan's id")
  .action(async (planId: string) => {
    await discard(planId);
    print(`Plan ${planId} is discarded.`);
  });
