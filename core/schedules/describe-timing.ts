import { LAST_DAY, WEEKDAYS } from '../domain/option-values.js';
import type { Timing } from './calendar.js';

export function describeTiming(timing: Timing): string {
  const time = [timing.hour, timing.minute].map((part) => String(part).padStart(2, '0')).join(':');
  return `${describeDays(timing)} at ${time} ${timing.timeZone}, in ${timing.bills}`;
}

function describeDays({ every, day = 1 }: Timing): string {
  if (every === 'day') return 'each day';
  if (every === 'week') return `each ${WEEKDAYS[day - 1] ?? 'week'}`;
  return `${day === LAST_DAY ? 'the last day' : `day ${day}`} of each month`;
}
