import { seededRandom } from '../../simulator/model/random.js';

/** Seeded choices. Each part of the harness has its own, so that timing cannot reorder the draws. */
export class Dice {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number) {
    return least + Math.floor(this.#random() * (most - least + 1));
  }

  pick<Item>(items: readonly Item[]) {
    return items[this.between(0, items.length - 1)];
  }

  shuffled<Item>(items: readonly Item[]) {
    return items
      .map((item) => ({ item, place: this.#random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ item }) => item);
  }

  fork() {
    return new Dice(this.between(0, 2 ** 31));
  }
}
