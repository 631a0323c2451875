import type { RunName } from '../../../core/domain/run.js';
import { runPath } from '../../paths.js';
import { linkAct } from './link.js';
import { refundAct } from './refund.js';
import { releaseAct } from './release.js';
import { reopenAct } from './reopen.js';
import { retryAct } from './retry.js';
import { skipAct } from './skip.js';

export const ACTS = {
  retry: retryAct,
  link: linkAct,
  release: releaseAct,
  skip: skipAct,
  refund: refundAct,
  reopen: reopenAct,
};

export type ActName = keyof typeof ACTS;

export function actPath(run: RunName, name: ActName): string {
  return `${runPath(run)}/act/${name}`;
}
