import { type ParsedElementInfo, TokenParser, TokenType, Tokenizer } from '@streamparser/json';
import { Refusal, messageOf } from '../platform/errors.js';
import { LIMITS, counted } from './limits.js';
import { RecordTable } from './records.js';
import { NumberCell, type TableBatch, keyword, keywords, quoted } from './table.js';

/** Where an object such as `{"invoices": [...]}` may keep its records. */
const LIST_NAMES = keywords('data, rows, records, results, invoices, bills, charges, customers');

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(text: string): number {
    // The parser only passes the value along, so it need not be a number.
    return new NumberCell(text) as unknown as number;
  }
}

/** A list of records, an object that holds such a list, or one record after another. */
export async function* readJson(
  chunks: AsyncIterable<string>,
  format: 'json' | 'jsonl',
): AsyncGenerator<TableBatch> {
  const table = new RecordTable();
  let line = 1;
  let recordCount = 0;
  let lastLine = 0;
  let charactersSinceRecord = 0;
  let listName: string | undefined;

  const add = (record: unknown): void => {
    recordCount += 1;
    lastLine = format === 'jsonl' ? Math.max(line, lastLine + 1) : recordCount;
    charactersSinceRecord = 0;
    table.add(lastLine, record);
  };
  const onValue = ({ value, key, parent, stack }: ParsedElementInfo): void => {
    if (stack.length === 0) {
      if (!Array.isArray(value) && listName === undefined) add(value);
      listName = undefined;
    } else if (Array.isArray(parent)) {
      const name = stack.length === 2 && format === 'json' ? String(stack[1]?.key) : '';
      if (stack.length > 1 && !LIST_NAMES.has(keyword(name))) return;
      if (stack.length > 1 && (listName ??= name) !== name) {
        throw new Refusal(`Both ${quoted(listName)} and ${quoted(name)} hold records. Keep one.`);
      }
      add(parent.pop());
    } else if (stack.length === 1 && key === 'has_more' && value === true) {
      throw new Refusal('The JSON is one page of a longer list ("has_more"). Export all of it.');
    }
  };
  const tokenizer = createParser(onValue);
  const parse = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const cause = messageOf(error).replace(
        / at (chunk )?position.*| in state.*|\. Parser state.*/s,
        '',
      );
      throw new Refusal(
        `The JSON is broken or cut short on line ${line}: ${cause.replace(/[^ -~]/g, '?').slice(0, 100)}.`,
      );
    }
  };

  for await (const chunk of chunks) {
    for (const piece of chunk.split(/(?<=\n)/)) {
      charactersSinceRecord += piece.length;
      parse(() => tokenizer.write(piece));
      if (charactersSinceRecord > LIMITS.rowCharacters) {
        const limit = counted(LIMITS.rowCharacters, 'character');
        throw new Refusal(
          `The record at line ${line} is over ${limit}. Is this a list of records?`,
        );
      }
      if (piece.endsWith('\n')) line += 1;
    }
    if (table.rowCount > 0) yield table.takeBatch();
  }
  parse(() => tokenizer.end());
  if (table.rowCount > 0) yield table.takeBatch();
}

/** Keeps the digits of numbers, and refuses a repeated key, where JSON would let the last one win. */
function createParser(onValue: (element: ParsedElementInfo) => void): Tokenizer {
  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ separator: '' });
  const openObjects: Set<unknown>[] = [];
  let previous: unknown;
  tokenizer.onToken = (info) => {
    if (info.token === TokenType.LEFT_BRACE) openObjects.push(new Set());
    if (info.token === TokenType.RIGHT_BRACE) openObjects.pop();
    if (info.token === TokenType.COLON) {
      const keys = openObjects.at(-1);
      if (keys?.has(previous)) throw new Error(`the key ${String(previous)} appears twice`);
      keys?.add(previous);
    }
    previous = info.value;
    parser.write(info);
  };
  tokenizer.onEnd = () => {
    if (!parser.isEnded) parser.end();
  };
  parser.onValue = onValue;
  return tokenizer;
}
