import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { Home } from './home.js';
import { PARTS, type Part } from './parts.js';
import { writePrivateFile } from './private-file.js';
import { type ProcessIdentity, isRunning } from './process-identity.js';

export type Ports = Partial<Record<Part | 'temporalUi', number>>;

/** A fingerprint of each setting that a part was started with, by the setting's name. */
export type Fingerprints = Record<string, string>;

export interface PartRecord {
  process?: ProcessIdentity;
  ready: boolean;
  startedWith: Fingerprints;
  /** Its supervisor died, so the settings needed to restart the part are lost. */
  orphaned?: boolean;
}

export interface SupervisorRecord {
  process: ProcessIdentity;
  port: number;
  token: string;
  /** Absent from one that 0.1.0 started, which knows of no console. */
  parts?: readonly Part[];
}

/** What runs in a home. It outlives its writer, so every process in it is checked before use. */
export interface State {
  supervisor?: SupervisorRecord;
  parts: Partial<Record<Part, PartRecord>>;
  /** Kept while the parts are down, so that they come back at the same addresses. */
  ports: Ports;
}

/** The passwords of the embedded database's other users, by name. */
export type DatabaseUsers = Record<'billonce_vault' | 'postgres', string>;

export interface Credentials {
  /** The ledger's. */
  databasePassword: string;
  /** Absent until a home that 0.1.0 made has been started afresh. */
  databaseUsers?: DatabaseUsers;
  vaultToken: string;
  vaultWorkerToken: string;
}

/** The state, without dead parts. While a supervisor runs, the parts that it lists count as alive. */
export function readState(home: Home): State {
  const state = (readJson(home.stateFile) ?? { parts: {}, ports: {} }) as State;
  if (state.supervisor !== undefined && isRunning(state.supervisor.process)) return state;
  const survivors = Object.entries(state.parts).filter(([, record]) => isAlive(record));
  return { parts: Object.fromEntries(survivors), ports: state.ports };
}

/** The supervisor that runs, or one that crashed. Undefined once it has been stopped. */
export function lastSupervisor(home: Home): SupervisorRecord | undefined {
  return (readJson(home.stateFile) as State | undefined)?.supervisor;
}

export function writeState(home: Home, state: State): void {
  writeJson(home.stateFile, state);
}

export function recordedParts(state: State): [Part, PartRecord][] {
  return PARTS.flatMap((part) => {
    const record = state.parts[part];
    return record === undefined ? [] : [[part, record]];
  });
}

export function isAlive(record: PartRecord | undefined): boolean {
  return record?.process !== undefined && isRunning(record.process);
}

export function isUp(record: PartRecord | undefined): boolean {
  return record?.ready === true && isAlive(record);
}

export function readCredentials(home: Home): Credentials | undefined {
  return readJson(home.credentialsFile) as Credentials | undefined;
}

/** Generates the credentials that the home lacks, and keeps those that it has. */
export function completeCredentials(home: Home): Credentials {
  const existing = readCredentials(home);
  if (existing?.databaseUsers !== undefined) return existing;
  const credentials = {
    databasePassword: newSecret(),
    databaseUsers: { billonce_vault: newSecret(), postgres: newSecret() },
    vaultToken: newSecret(),
    vaultWorkerToken: newSecret(),
    ...existing,
  };
  writeJson(home.credentialsFile, credentials);
  return credentials;
}

export function newSecret(): string {
  return randomBytes(32).toString('hex');
}

function readJson(file: string): unknown {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function writeJson(file: string, value: unknown): void {
  writePrivateFile(file, JSON.stringify(value, null, 2));
}
