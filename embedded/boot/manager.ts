import type { Environment } from '../../core/platform/settings.js';

/** A command to keep running. It holds no secret, since other users can read it. */
export interface BootService {
  name: string;
  command: string[];
  variables: Environment;
  logFile: string;
}

/** What starts programs at boot on one kind of system. */
export interface ServiceManager {
  /** When it starts a user's services. */
  startsAt: 'boot' | 'login';
  /** Where the service's definition goes. */
  fileFor: (name: string) => string;
  /** Has the service start at boot, but not yet. */
  register: (service: BootService) => Promise<void>;
  /** Starts it now, in place of any earlier one. */
  start: (name: string) => Promise<void>;
  /** Stops it, and undoes `register`. */
  remove: (name: string) => Promise<void>;
  /** A command that shows what the service has printed. */
  showLog: (service: BootService) => string;
}

/** A minute for each part to stop, and one to spare. */
export const STOP_SECONDS = 300;
export const RESTART_SECONDS = 15;
