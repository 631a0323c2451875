import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import type { Environment } from '../../core/platform/settings.js';

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function pathFolders(environment: Environment): string[] {
  return (environment.PATH ?? '').split(delimiter).filter(Boolean);
}

export function findOnPath(name: string, environment: Environment): string | undefined {
  return pathFolders(environment)
    .map((folder) => resolve(folder, name))
    .find(isProgram);
}
