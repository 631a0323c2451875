// What the web console shares with the HTML report.
export { Bar, Section, Swatch } from './parts.js';
export { STYLE } from './style.js';
export { Declines, Outcomes } from './bar-charts.js';
export { ADVICE } from './exceptions.js';
export { STATUS_NAMES, share, splitOf } from './figures.js';
export { AMOUNTS_NOTE, AMOUNT_HEADINGS, amountRows, Collected, SinceLastPeriod } from './money.js';
export { VerdictBadge } from './record.js';
export { Recovered } from './recovery.js';
export { CollectionOverTime } from './time-chart.js';
export { BooksBadge, BooksSections, datesOf } from '../../accounting/exports/page/page.js';
