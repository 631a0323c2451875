import type { ComponentChildren, VNode } from 'preact';
import { plain } from '../../platform/inert-text.js';

const MAX_CELL_LENGTH = 300;

interface SectionProps {
  title: string;
  note?: string;
  children?: ComponentChildren;
}

export function Section({ title, note, children }: SectionProps): VNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {note && <p class="note">{note}</p>}
      {children}
    </section>
  );
}

interface TableProps {
  headings: string[];
  rows: string[][];
  /** The headings of the columns that hold numbers. */
  numeric?: string[];
  kind?: string;
}

/** Users' text reaches the page through here. */
export function Table({ headings, rows, numeric = [], kind }: TableProps): VNode {
  const classes = headings.map((heading) => (numeric.includes(heading) ? 'number' : undefined));
  return (
    <div class="table">
      <table class={kind}>
        <thead>
          <tr>
            {headings.map((heading, column) =>
              heading === '' ? <td /> : <th class={classes[column]}>{heading}</th>,
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((text, column) => (
                <td class={classes[column]}>{shortened(plain(text))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function shortened(text: string): string {
  return text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;
}

interface BarProps {
  /** Each has a class, which gives its colour, and a size. */
  parts: [tone: string, size: number][];
  whole: number;
}

/** The figures always stand beside it, so screen readers skip it. */
export function Bar({ parts, whole }: BarProps): VNode {
  const percent = (size: number): string => `${((100 * size) / whole).toFixed(2)}%`;
  let start = 0;
  return (
    <svg class="bar" aria-hidden="true">
      {parts
        .filter(([, size]) => size > 0)
        .map(([tone, size]) => {
          const x = percent(start);
          start += size;
          // A few among a million still show.
          return (
            <rect class={tone} x={x} width={percent(Math.max(size, whole / 200))} height="100%" />
          );
        })}
    </svg>
  );
}

export function Swatch({ tone }: { tone: string }): VNode {
  return <span class={`swatch ${tone}`} />;
}
