import { text } from 'node:stream/consumers';
import * as billonce from '../../core/index.js';

/** One installation as its operator has it: the documented library, and nothing else. */
export class Office {
  readonly #library: typeof billonce;
  readonly #batched: boolean;
  readonly #call;
  /** The caller has the installation work, so no command waits for an outcome. */
  readonly #intervention;

  /** `library` may be that of a build. */
  constructor(environment, { batched = true, library = billonce } = {}) {
    this.#library = library;
    this.#batched = batched;
    this.#call = { environment };
    this.#intervention = { environment, waitMs: 0 };
  }

  plan(rows, options) {
    return this.#library.plan(rows, { ...options, ...this.#call });
  }

  start({ id }) {
    return this.#library.start(id, { batched: this.#batched, ...this.#call });
  }

  async approve(rows, options) {
    const plan = await this.plan(rows, options);
    await this.start(plan);
    return plan;
  }

  discard({ id }) {
    return this.#library.discard(id, this.#call);
  }

  async reopen(references, options = {}) {
    await this.start(await this.#library.reopen(references, { ...options, ...this.#call }));
  }

  retry(run, names) {
    return this.#library.retry(run, names, this.#intervention);
  }

  skip(run, names, options) {
    return this.#library.skip(run, names, {
      reason: 'not owed',
      ...options,
      ...this.#intervention,
    });
  }

  async release(run, names) {
    const preview = await this.#library.previewRelease(run, names, this.#call);
    return this.#library.release(preview, this.#intervention);
  }

  async refund(run, names) {
    await this.#library.refund(
      await this.#library.previewRefund(run, names, this.#call),
      this.#call,
    );
  }

  status(run) {
    return this.#library.status(run, this.#call);
  }

  async runs() {
    return (await this.#library.listRuns(this.#call)).items;
  }

  /** A row for each invoice. */
  async report(run, statuses) {
    let json;
    const read = async (pieces) => void (json = await text(pieces));
    await this.#library.report(run, read, { format: 'json', statuses, ...this.#call });
    return JSON.parse(json).bills;
  }

  async show(name) {
    const page = await this.#library.show(name, this.#call).catch((error) => {
      if (error.code !== 'not_found') throw error;
    });
    return page?.items ?? [];
  }
}
