export { Choice, Confirmation, Field, Form } from './form.js';
export { Bar, Section, Swatch } from './report.js';
export { type Column, Pager, Table, paging } from './table.js';
export {
  Amount,
  Amounts,
  Badge,
  Empty,
  Facts,
  Heading,
  Live,
  Notice,
  Time,
  Waiting,
} from './text.js';
