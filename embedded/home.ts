import { accessSync, constants, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Refusal, messageOf } from '../core/platform/errors.js';
import type { Environment } from '../core/platform/settings.js';
import type { Part } from './parts.js';

/** SQLite, in which Temporal keeps its data, opens no path longer than 512 bytes. */
const MAX_PATH_BYTES = 450;

/** Where one set of embedded services keeps its files. */
export class Home {
  constructor(readonly path: string) {}

  /** Reads this one setting alone, so that a mistake in another cannot keep `down` from working. */
  static of(environment: Environment): Home {
    const named = environment.BILLONCE_HOME?.trim() ?? '';
    // A shell expands the tilde, but `.env` does not.
    const path = (named || '~/.billonce').replace(
      /^~(?=\/|$)/,
      () => environment.HOME ?? homedir(),
    );
    return new Home(resolve(path));
  }

  get stateFile(): string {
    return join(this.path, 'state.json');
  }

  get credentialsFile(): string {
    return join(this.path, 'credentials.json');
  }

  /** Held by the supervisor, or by a `down` that clears up after one. Its holder writes the state. */
  get lock(): string {
    return join(this.path, 'supervisor.lock');
  }

  /** Also the folder that the parts run in, because it holds no `.env` for them to load. */
  get logs(): string {
    return join(this.path, 'logs');
  }

  logFile(name: Part | 'supervisor'): string {
    return join(this.logs, `${name}.log`);
  }

  dataFolder(part: Part): string {
    return join(this.path, part);
  }

  create(): void {
    if (Buffer.byteLength(this.path) > MAX_PATH_BYTES) {
      throw new Refusal(
        `Set BILLONCE_HOME to a folder whose path is at most ${MAX_PATH_BYTES} bytes.`,
      );
    }
    try {
      mkdirSync(this.logs, { recursive: true, mode: 0o700 });
      accessSync(this.path, constants.W_OK);
    } catch (error) {
      throw new Refusal(`Set BILLONCE_HOME to a folder that you can write to. ${messageOf(error)}`);
    }
  }
}
