import { type ParsedElementInfo, TokenParser, TokenType, Tokenizer } from '@streamparser/json';
import { Refusal, messageOf } from '../platform/errors.js';
import { columnName } from './header.js';
import { checkColumnCount, checkRowLength } from './limits.js';
import { MAX_DEPTH, RecordTable, flatten, isRecord } from './records.js';
import { type Cell, NumberCell, type TableBatch, keyword, keywords, quoted } from './table.js';
import { CUSTOMER_NAMES } from './vocabulary.js';

/** The keys that may lead to the records, as in `{"invoices": {"invoice": [...]}}`. */
const LIST_NAMES = keywords(`data, rows, records, results, result, response, query response, list,
  items, value, objects, entries, embedded, d, content, invoices, invoice, sales invoices, bills,
  charges, customers, orders, documents, business, edges`);

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(text: string): number {
    // The parser only passes the value along, so it need not be a number.
    return new NumberCell(text) as unknown as number;
  }
}

/** A list of records, an envelope that holds such a list, or one record after another. */
export async function* readJson(
  chunks: AsyncIterable<string>,
  format: 'json' | 'jsonl',
): AsyncGenerator<TableBatch> {
  const table = new RecordTable();
  const envelope = new Map<string, Cell>();
  let isInEnvelope = false;
  let line = 1;
  let place = 0;
  let charactersSinceRecord = 0;

  const addRecord = (record: unknown): void => {
    place = Math.max(place + 1, format === 'jsonl' ? line : 0);
    charactersSinceRecord = 0;
    table.add(place, record);
  };
  const addField = (path: string, cell: Cell): void => {
    if (path === envelope.get('')) return;
    if (envelope.has(path)) throw new Refusal('The JSON is several responses. Join their records.');
    checkColumnCount(envelope.set(path, cell).size);
  };
  const tokenizer = createParser(({ value, parent, stack }) => {
    if (stack.length === 0) {
      const [key, records] = (format === 'json' && place === 0 && onlyList(value)) || [];
      if (key !== undefined && !isInEnvelope) {
        envelope.set('', columnName(key));
        records?.forEach(addRecord);
        isInEnvelope = true;
      }
      if (isInEnvelope) flatten(withLinksByRelation(value as Record<string, unknown>), addField);
      else if (!Array.isArray(value)) addRecord(value);
      isInEnvelope = false;
    } else if (Array.isArray(parent) && stack.length === 1) {
      addRecord(parent.pop());
    } else if (Array.isArray(parent) && format === 'json' && stack.length <= MAX_DEPTH) {
      const keys = stack.slice(1).map(({ key }) => columnName(String(key)));
      if (!keys.every((key) => LIST_NAMES.has(keyword(key)))) return;
      const path = keys.join('.');
      if (!envelope.has('')) envelope.set('', path);
      if (envelope.get('') !== path) {
        throw new Refusal(`The JSON has a second list of records, ${quoted(path)}. Keep one.`);
      }
      isInEnvelope = true;
      addRecord(parent.pop());
    }
  });

  const parse = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      const [cause = ''] = messageOf(error).split(/ at (?:chunk )?position| in state|\. Parser/);
      throw new Refusal(`The JSON is broken or cut short on line ${line}: ${quoted(cause)}.`);
    }
  };
  for await (const chunk of chunks) {
    for (const piece of chunk.split(/(?<=\n)/)) {
      charactersSinceRecord += piece.length;
      parse(() => tokenizer.write(piece));
      checkRowLength(
        charactersSinceRecord,
        line,
        'Is this a list of records? Put a long one under "data".',
      );
      if (piece.endsWith('\n')) line += 1;
    }
    if (table.rows.length > 0) yield { ...table.takeBatch(), envelope };
  }
  parse(() => tokenizer.end());
  if (place > 0) yield { ...table.takeBatch(), envelope };
}

/** `links: [{rel: "next", href}]` becomes `links.next.href`, which shows that a page follows. */
function withLinksByRelation(envelope: Record<string, unknown>): object {
  const { links } = envelope;
  if (!Array.isArray(links)) return envelope;
  const named = links.filter(isRecord).map((link) => [String(link.rel), { href: link.href }]);
  return { ...envelope, links: Object.fromEntries(named) as object };
}

/** An object's one list of records, under any key. One that names a customer is a record itself. */
function onlyList(value: unknown): [key: string, records: unknown[]] | undefined {
  if (!isRecord(value)) return undefined;
  const fields = Object.entries(value);
  const customerNames = Object.values(CUSTOMER_NAMES);
  if (fields.some(([key]) => customerNames.some((names) => names.has(keyword(key)))))
    return undefined;
  const lists = fields.filter(
    (field): field is [string, unknown[]] => Array.isArray(field[1]) && isRecord(field[1][0]),
  );
  if (lists.length < 2) return lists[0];
  const keys = lists.map(([key]) => quoted(key)).join(', ');
  throw new Refusal(`The JSON has several lists of records: ${keys}. Keep one.`);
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
