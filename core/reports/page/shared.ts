// What the web console shares with the HTML report.
export { Bar, Section, Swatch } from './parts.js';
export { STYLE } from './style.js';
