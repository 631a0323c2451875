import { FREQUENCIES } from '../../core/domain/period.js';
import type { Series } from '../../core/index.js';
import { spellDuration } from '../../core/platform/duration.js';
import { tableLines } from './table.js';

const HEADINGS = ['Series', 'Billed', 'Retries', 'Window', 'Large total', 'Large amount'];

export function seriesLines(all: Series[]): string[] {
  if (all.length === 0) return ['No series yet. A run or a schedule starts one.'];
  const isAnySet = all.some(({ own }) => own.length > 0);
  return [
    ...tableLines(HEADINGS, all.map(cellsOf)),
    ...(isAnySet ? ['', '* Set for this series'] : []),
  ];
}

function cellsOf(series: Series): string[] {
  const marked = (name: Series['own'][number], text: string): string =>
    series.own.includes(name) ? `${text} *` : text;
  return [
    series.series,
    series.periodLength ? FREQUENCIES[series.periodLength] : 'not yet',
    marked('retryGapsMs', series.retryGapsMs.map(spellDuration).join(',') || 'none'),
    marked('collectionWindowMs', spellDuration(series.collectionWindowMs)),
    marked('largeTotalFactor', `${series.largeTotalFactor} times`),
    marked('largeAmountFactor', `${series.largeAmountFactor} times`),
  ];
}
