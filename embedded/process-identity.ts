import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A pid alone may be given to another program later. With its start time it names one process. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

/** Undefined when no such process runs. One that has ended but is not yet reaped does not run. */
export function identify(pid: number): ProcessIdentity | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
  return started === undefined ? undefined : { pid, started };
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return identify(pid)?.started === started;
}

export function thisProcess(): ProcessIdentity {
  const identity = identify(process.pid);
  if (identity === undefined) throw new Error('The embedded services need Linux, macOS or WSL.');
  return identity;
}

function startFromProc(pid: number): string | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ESRCH') return undefined;
    throw error;
  }
  // Fields 3, 20 and 22 of proc(5). They follow the program's name, which may hold anything.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], fields[17], fields[19]];
  // The first thread turns zombie while the others may still hold the process's ports.
  if (state === 'Z' && threads === '1') return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}-${ticksSinceBoot ?? ''}`;
}

function startFromPs(pid: number): string | undefined {
  const { status, stdout } = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (status !== 0) return undefined;
  const [state = '', ...time] = stdout.trim().split(/\s+/);
  return state.startsWith('Z') ? undefined : time.join('-');
}
