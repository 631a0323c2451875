import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readLongList } from '../../../core/stripe/long-list.js';

const PAGE_SIZE = 5;

/** Lists as Stripe does, and answers out of order. */
function accountOf(times: number[]) {
  const all = times.toSorted((a, b) => b - a).map((created, at) => ({ id: String(at), created }));
  const traffic = { calls: 0, inFlight: 0, mostInFlight: 0 };
  async function read({ created: { gte = 0, lte = Infinity }, starting_after: after = '-1' }) {
    traffic.mostInFlight = Math.max(traffic.mostInFlight, ++traffic.inFlight);
    for (let ticks = (++traffic.calls * 7) % 40; ticks >= 0; ticks--) await null;
    traffic.inFlight--;
    const found = all.slice(+after + 1).filter(({ created }) => created >= gte && created <= lte);
    return { data: found.slice(0, PAGE_SIZE), has_more: found.length > PAGE_SIZE };
  }
  return { all, traffic, read };
}

async function idsOf(read, width, created?) {
  const ids = [];
  const reader = { pageSize: PAGE_SIZE, read, width: async () => width };
  for await (const page of readLongList(reader, created)) ids.push(...page.map(({ id }) => +id));
  return ids.sort((a, b) => a - b);
}

test('gives each object in the span once, within its calls, however they are spread', async () => {
  const burst = fc.tuple(fc.nat(100_000), fc.nat(60), fc.constantFrom(0, 0.3, 1, 40));
  const bound = fc.option(fc.nat(100_000), { nil: undefined, freq: 2 });
  const property = fc.asyncProperty(
    fc.array(burst, { maxLength: 20 }),
    fc.integer({ min: 1, max: 20 }),
    fc.record({ gte: bound, lte: bound }),
    async (bursts, width, span) => {
      const { all, traffic, read } = accountOf(
        bursts.flatMap(([start, length, gap]) =>
          Array.from({ length }, (_, at) => start + Math.floor(at * gap)),
        ),
      );
      const { gte = 0, lte = Infinity } = span;
      const wanted = all.filter(({ created }) => created >= gte && created <= lte);
      expect(await idsOf(read, width, span)).toEqual(wanted.map(({ id }) => +id));
      expect(traffic.mostInFlight).toBeLessThanOrEqual(width);
      expect(traffic.calls).toBeLessThanOrEqual((1.15 * wanted.length) / PAGE_SIZE + 14);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('reads a long list side by side, and fails if any page does', async () => {
  const { traffic, read } = accountOf(Array.from({ length: 2000 }, (_, at) => 1e6 + at * 60));
  await idsOf(read, 10);
  expect(traffic.mostInFlight).toBeGreaterThan(5);

  let calls = 0;
  const failing = (slice) => (++calls > 30 ? Promise.reject(new Error('down')) : read(slice));
  await expect(idsOf(failing, 10)).rejects.toThrow('down');
});
