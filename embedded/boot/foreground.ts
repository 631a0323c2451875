import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../core/platform/settings.js';
import { announce } from '../announce.js';
import { Home } from '../home.js';
import { isRunning } from '../process-identity.js';
import { describeServices, startAllServices, stopServices } from '../services.js';
import { lastSupervisor } from '../state.js';

const WATCH_INTERVAL_MS = 2000;

/**
 * Starts the embedded services, replaces their supervisor if it dies, and stops them in order once
 * `interrupted`. After `billonce down` it returns, so that a backup or an upgrade is not disturbed.
 */
export async function runInForeground(
  environment: Environment,
  interrupted: AbortSignal,
): Promise<void> {
  const home = Home.of(environment);
  const wereDown = Object.keys(describeServices(environment)).length === 0;
  try {
    await startAllServices(environment);
  } catch (error) {
    // The service manager would kill what did start.
    if (wereDown) await stopServices(environment);
    throw error;
  }
  announce('The embedded services are up.');

  while (await sleep(WATCH_INTERVAL_MS, true, { signal: interrupted }).catch(() => false)) {
    const supervisor = lastSupervisor(home);
    if (supervisor === undefined) {
      announce('The embedded services were stopped, and stay down.');
      return;
    }
    if (!isRunning(supervisor.process)) await startAllServices(environment);
  }
  await stopServices(environment);
}
