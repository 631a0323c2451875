export const STYLE = `
:root { --ink: #17212e; --quiet: #5a6575; --rule: #e2e6ec; print-color-adjust: exact; }
* { box-sizing: border-box; margin: 0; }
body {
  max-width: 1040px; margin: 0 auto; padding: 36px 32px; background: #f5f6f8; color: var(--ink);
  font: 14px/1.5 Inter, system-ui, -apple-system, 'Segoe UI', sans-serif; overflow-wrap: break-word;
}
header { display: flex; flex-wrap: wrap; gap: 12px; align-items: end; justify-content: space-between; margin-bottom: 20px; }
header > div { min-width: 0; }
h1 { font-size: 32px; line-height: 1.25; letter-spacing: -0.02em; }
h2 { font-size: 16px; font-weight: 600; }
h3 { font-size: 14px; font-weight: 600; }
b { font-weight: 600; color: var(--ink); }
code { font: 12px ui-monospace, Menlo, Consolas, monospace; color: var(--ink); }
footer { margin-top: 20px; font-size: 12px; color: var(--quiet); }
main, .cards, .pair { display: grid; gap: 14px; }
.cards { grid-template-columns: repeat(auto-fit, minmax(min(225px, 100%), 1fr)); }
.pair { grid-template-columns: repeat(auto-fit, minmax(min(320px, 100%), 1fr)); }
section { min-width: 0; padding: 18px 20px; background: #fff; border: 1px solid var(--rule); border-radius: 10px; }

.kicker { font-size: 12px; font-weight: 600; letter-spacing: 0.05em; text-transform: uppercase; color: var(--quiet); }
.lead { font-size: 15px; color: var(--quiet); }
.note { font-size: 13px; color: var(--quiet); }
.figure { font-size: 28px; font-weight: 650; letter-spacing: -0.02em; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.badges { display: flex; flex-wrap: wrap; gap: 8px; }
.badge { padding: 4px 12px; border-radius: 99px; font-size: 13px; font-weight: 600; background: #e4e8ee; color: #3c4757; }
.good { background: #d8f1e5; color: #0b5c3d; }
.warning { background: #fcefcf; color: #754c00; }
.bad { background: #fbdfdd; color: #99201a; }

.bar { display: block; width: 100%; height: 12px; border-radius: 3px; }
.cards .bar { height: 8px; margin: 6px 0 10px; }
.bars { display: grid; grid-template-columns: fit-content(45%) 1fr auto auto; gap: 8px 12px; align-items: center; margin-top: 12px; }
.bars > span::first-letter { text-transform: uppercase; }
rect { fill: var(--tone); }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 3px; border-radius: 3px; background: var(--tone); }
.legend { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-top: 12px; font-size: 13px; color: var(--quiet); }
.chart { display: block; width: 100%; margin: 14px 0 -6px; }
.chart line { stroke: var(--rule); }
.chart text { font-size: 12px; fill: var(--quiet); }
.chart path { fill: none; stroke: var(--tone); stroke-width: 2.25; stroke-linejoin: round; }
path.line1 { stroke-dasharray: 9 5; }
path.line2 { stroke-dasharray: 3 4; }
path.line3 { stroke-dasharray: 4 11; }
path.line4 { stroke-dasharray: 2 15; }
.paid, .line0 { --tone: #14916a; }
.processing, .line1 { --tone: #3b7ddd; }
.refunded, .line2 { --tone: #8f6bd6; }
.retrying, .line3 { --tone: #eab23b; }
.failed, .disputed, .line4 { --tone: #cf3f38; }
.needs_customer { --tone: #e77d35; }
.held, .unknown { --tone: #a8407f; }
.pending { --tone: #9dbdea; }
.cancelled, .skipped { --tone: #a3acb9; }
.blank { --tone: transparent; }

.steps { display: grid; grid-template-columns: fit-content(45%) minmax(40px, 1fr) auto; align-items: center; margin-top: 10px; }
.steps > * { display: grid; align-content: center; height: 100%; padding: 5px 0; }
.steps > :nth-child(3n + 2) { padding-inline: 14px; }
.steps .bar { height: 16px; border-radius: 0; }
.steps > .sum { border-top: 1px solid var(--rule); font-weight: 600; }
.remarks { margin-top: 6px; padding-left: 20px; }

.table { margin: 8px 0 4px; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 6px 0 6px 18px; text-align: left; vertical-align: top; }
th:first-child, td:first-child { padding-left: 0; }
th { font-size: 12px; font-weight: 600; color: var(--quiet); }
tbody td { border-top: 1px solid var(--rule); }
.bills, .decisions { table-layout: fixed; min-width: 620px; }
.bills th:nth-child(1) { width: 25%; }
.bills th:nth-child(2), .decisions th:nth-child(2) { width: 17%; }
.bills th:nth-child(3) { width: 17%; }
.decisions th:nth-child(1) { width: 11.5em; font-size: 13px; }
.unbroken { white-space: nowrap; }
.group { margin-top: 16px; }

@media (max-width: 600px) { body { padding: 20px 12px; } }
@page { margin: 14mm; }
@media print {
  body { max-width: none; padding: 0; background: none; font-size: 12px; }
  main { display: block; }
  main > * + * { margin-top: 12px; }
  .cards { grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); }
  .figure { font-size: 18px; }
  .table { overflow: visible; }
  section:not(:has(.group, .decisions)), .group, tr { break-inside: avoid; }
  h2 { break-after: avoid; }
}
`;
