// Names and phrases that billonce's own interfaces share with its messages. They are not public.
// Every command loads these files before it does anything, so they must not import the database.
export { unsettledIn } from './accounting/unsettled.js';
export { OVERRIDES, OVERRIDE_NAMES } from './plans/guards.js';
export { describeRunTime } from './plans/describe-run-time.js';
export { sumOf } from './plans/sum.js';
export { formatCount, plural } from './platform/counts.js';
export { describeIgnored, formatTime } from './reports/wording.js';
export { WORTH_A_LOOK } from './runs/exceptions.js';
export { runArguments, scheduleCommand } from './runs/run-name.js';
export { describeTiming } from './schedules/describe-timing.js';
export { columnOption } from './sources/column-names.js';
export { amend } from './sources/description.js';
export { loadLayout } from './sources/given-layout.js';
export { withSamples } from './sources/questions.js';
export { COLUMN_ROLES, DATE_FORMATS, FILE_FORMATS } from './sources/types.js';
