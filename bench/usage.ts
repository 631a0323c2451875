// What processes use, from Linux's /proc.
import { readFileSync, readdirSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

function read(pid: number | string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    // The process has ended.
    return '';
  }
}

/** Resident memory in MB: now (`VmRSS`), or the most that it has been (`VmHWM`). */
export function memoryMb(pid: number, kind: 'VmRSS' | 'VmHWM' = 'VmHWM') {
  const [, kibibytes = 0] = new RegExp(`${kind}:\\s+(\\d+)`).exec(read(pid, 'status')) ?? [];
  return (Number(kibibytes) * 1024) / 1e6;
}

/** Of a process and its children, living or not. */
export function cpuSeconds(pid: number) {
  let ticks = 0;
  for (const other of readdirSync('/proc').filter((name) => /^\d+$/.test(name))) {
    const fields = read(other, 'stat').split(') ').at(-1).split(' ').map(Number);
    const [parent, ownAndReaped] = [fields[1], fields.slice(11, 15)];
    if (Number(other) === pid || parent === pid) for (const part of ownAndReaped) ticks += part;
  }
  return ticks / TICKS_PER_SECOND;
}
