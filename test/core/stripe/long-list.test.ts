import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLongLists } from '../../../core/stripe/long-list.js';

const PAGE_SIZE = 5;
const [DAY, YEAR, NOW] = [86_400, 31_536_000, 1_800_000_000];

const listOf = (times: number[]) =>
  times.toSorted((a, b) => b - a).map((created, at) => ({ id: String(at), created }));

/** Lists as Stripe does. */
function pageOf(all, { created: { gte = 0, lte = Infinity }, starting_after: after = -1 }, size) {
  const first = all.findIndex(({ created }, at) => at > +after && created <= lte);
  const next = first < 0 ? [] : all.slice(first, first + size + 1);
  const found = next.filter(({ created }) => created >= gte);
  return { data: found.slice(0, size), has_more: found.length > size };
}

/** Answers out of order. */
function readerOf(width: number) {
  const traffic = { calls: 0, inFlight: 0, mostInFlight: 0 };
  async function read({ all }, slice) {
    traffic.mostInFlight = Math.max(traffic.mostInFlight, ++traffic.inFlight);
    for (let ticks = (++traffic.calls * 7) % 40; ticks >= 0; ticks--) await null;
    traffic.inFlight--;
    return pageOf(all, slice, PAGE_SIZE);
  }
  return { traffic, pageSize: PAGE_SIZE, read, width: async () => width };
}

const sortedIds = (items) => items.map(({ id }) => +id).sort((a, b) => a - b);

const anyList = fc
  .array(fc.tuple(fc.nat(100_000), fc.nat(60), fc.constantFrom(0, 0.3, 1, 40)), { maxLength: 20 })
  .map((bursts) =>
    listOf(
      bursts.flatMap(([start, length, gap]) =>
        Array.from({ length }, (_, at) => start + Math.floor(at * gap)),
      ),
    ),
  );
const anyWidth = fc.integer({ min: 1, max: 20 });

test('gives each object in the span once, within its calls, however they are spread', async () => {
  const bound = fc.option(fc.nat(100_000), { nil: undefined, freq: 2 });
  const anySpan = fc.record({ gte: bound, lte: bound });
  const property = fc.asyncProperty(anyList, anyWidth, anySpan, async (all, width, span) => {
    const reader = readerOf(width);
    const items = [];
    for await (const page of readLongLists(reader, [{ all, slices: [{ created: span }] }])) {
      items.push(...page.items);
    }
    const { gte = 0, lte = Infinity } = span;
    const wanted = all.filter(({ created }) => created >= gte && created <= lte);
    expect(sortedIds(items)).toEqual(sortedIds(wanted));
    expect(reader.traffic.mostInFlight).toBeLessThanOrEqual(width);
    expect(reader.traffic.calls).toBeLessThanOrEqual((1.25 * wanted.length) / PAGE_SIZE + 26);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('lists that are interrupted again and again go on with no gap and no repeat', async () => {
  const anyLists = fc.array(anyList, { maxLength: 4 });
  const property = fc.asyncProperty(anyLists, anyWidth, fc.nat(9), async (alls, width, pages) => {
    const lists = alls.map((all) => ({ all, items: [], slices: [{ created: {} }] }));
    while (lists.some(({ slices }) => slices.length > 0)) {
      let left = pages;
      for await (const { list, items, slices } of readLongLists(readerOf(width), lists)) {
        list.items.push(...items);
        list.slices = JSON.parse(JSON.stringify(slices));
        if (left-- === 0) break;
      }
    }
    for (const { all, items } of lists) expect(sortedIds(items)).toEqual(sortedIds(all));
  });
  await fc.assert(property, { seed: 7, numRuns: 100 });
});

test('fails if any page does, and calls off the rest', async () => {
  const all = listOf(Array.from({ length: 2000 }, (_, at) => NOW + at * 60));
  const { read, ...reader } = readerOf(10);
  const signals = [];
  const failing = (list, slice, signal) =>
    signals.push(signal) === 30 ? Promise.reject(new Error('down')) : read(list, slice);
  const pages = readLongLists({ ...reader, read: failing }, [{ all, slices: [{ created: {} }] }]);

  await expect(async () => {
    while (!(await pages.next()).done);
  }).rejects.toThrow('down');
  expect(signals.every(({ aborted }) => aborted)).toBe(true);
});

const inBursts = (count: number, gap: number) => (at: number) =>
  (at % count) * gap + at / count / 20;

test.each([
  ['evenly', (at) => at * 900],
  ['with growth', (at) => (-Math.log(1 - at / 100_000) * YEAR) / 2],
  ['mostly in one import', (at) => (at < 30_000 ? at * 2000 : 2 * YEAR + at / 25)],
  ['in monthly runs', inBursts(18, 30 * DAY)],
  ['in daily runs', inBursts(300, DAY)],
])('100,000 objects made %s fill four rate slots in five', async (_, ageOf) => {
  const all = listOf(Array.from({ length: 100_000 }, (_, at) => Math.floor(NOW - ageOf(at))));
  // A model's time, in rate slots: one request leaves in each, and is answered twenty later.
  const replies = [];
  let [now, slot, calls, count] = [0, 0, 0, 0];
  const read = (_, slice) =>
    new Promise((resolve) => {
      calls++;
      slot = Math.max(slot + 1, now);
      replies.push({ at: slot + 20, answer: () => resolve(pageOf(all, slice, 100)) });
    });
  const reader = { pageSize: 100, read, width: async () => 26 };
  let isDone = false;
  const reading = (async () => {
    for await (const page of readLongLists(reader, [{ slices: [{ created: {} }] }])) {
      count += page.items.length;
    }
  })().finally(() => (isDone = true));
  while (!isDone) {
    await new Promise(setImmediate);
    const reply = replies.shift();
    now = reply?.at ?? now;
    reply?.answer();
  }
  await reading;

  expect(count).toBe(100_000);
  expect(1000 / now).toBeGreaterThan(0.8);
  expect(calls).toBeLessThan(1300);
});
