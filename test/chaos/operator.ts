import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../core/platform/settings.js';
import { statusOf } from '../../core/runs/run-status.js';
import { ExitCode } from '../../scripts/exit-code.js';
import { type Customer, asCsv } from './customers.js';
import { type Scene, onceItAnswers, pause, query } from './scene.js';

const AGAIN_AFTER_MS = 1000;
const JSON_END = /^\{.*\}$|^\}$/m;

/** The person at the command line. A command that a fault breaks is typed again. */
export class Operator {
  /** The arguments of each `refund`, to be typed again if Temporal loses its workflow. */
  readonly refundsAsked: string[][] = [];
  readonly #file: string;

  constructor(readonly scene: Scene) {
    this.#file = join(scene.installation.folder, 'bills.csv');
  }

  saveFile(path = this.#file, customers = this.scene.customers) {
    return writeFile(path, asCsv(customers, `${this.scene.run.period}-01`));
  }

  status() {
    const { installation, run } = this.scene;
    return onceItAnswers(this.scene, () => statusOf(installation.connections, run));
  }

  /** `billonce NAME PERIOD ...`. Gives its JSON as soon as that is printed. */
  async command(name: string, ...args: string[]) {
    const line = [name, this.scene.run.period, ...args, '--json'];
    return JSON.parse(await this.#typeUntil(line, 'stdout', JSON_END));
  }

  /** `billonce run`, left as soon as it has started the run. */
  async approve(env: Environment = {}) {
    const { run, batched, revocations } = this.scene;
    for (const revocation of revocations) revocation.untilMs ??= Date.now();
    const line = ['run', this.#file, `--period=${run.period}`, '--yes'];
    await this.#typeUntil(batched ? [...line, '--batched'] : line, 'stderr', /^Started\./m, env);
  }

  /** A rerun reopens failed bills, and so would hide those that were given up without cause. */
  async rerun() {
    const rows = await query(
      this.scene,
      `SELECT customer FROM billonce.bills WHERE status = 'failed' AND NOT set_aside`,
    );
    const failed = new Set(rows.map(({ customer }) => customer));
    for (const customer of this.scene.customers) customer.givenUp ||= failed.has(customer.id);
    await this.approve();
  }

  /** Runs these customers' invoices under a second series, which must collect none of them. */
  async runElsewhere(customers: Customer[]) {
    const path = join(this.scene.installation.folder, 'overlap.csv');
    await this.saveFile(path, customers);
    const line = ['run', path, `--period=${this.scene.run.period}`, '--series=other', '--yes'];
    await this.#typeUntil([...line, '--json'], 'stdout', JSON_END);
  }

  /** A change to a payment in flight holds the bill if that fails. No other hold has a cause. */
  async releaseChangedBills() {
    const changed = new Set(
      this.scene.customers.filter((each) => each.isActedOn).map(({ id }) => id),
    );
    const rows = await query(
      this.scene,
      `SELECT customer FROM billonce.bills WHERE status = 'held' AND NOT set_aside`,
    );
    const held = rows.map(({ customer }) => customer).filter((id) => changed.has(id));
    if (held.length === 0) return;
    await this.command('release', ...held, '--yes', '--wait=0');
    this.scene.journal.count('releases', 'of changed bills');
  }

  /** Does what `status` tells a person to do. */
  async attend() {
    const { state, reason, needsApproval, counts } = await this.status();
    if (state === 'active' && counts.held > 0) await this.releaseChangedBills();
    if (state === 'active' || state === 'finished') return;
    this.scene.journal.note(`The run is ${state}: ${reason}`);
    this.scene.journal.count('restarts of a run that was', state);
    if (needsApproval || state === 'cancelled' || state === 'revoked') await this.rerun();
    else await this.command('resume');
  }

  async #typeUntil(line: string[], stream: 'stdout' | 'stderr', done: RegExp, env?: Environment) {
    const { installation, journal, signal } = this.scene;
    for (;;) {
      journal.note(`$ billonce ${line.join(' ')}`);
      const child = installation.spawn(line, { env, cancelSignal: signal });
      const printed = await new Promise<string | undefined>((resolve) => {
        let text = '';
        child[stream].on('data', (chunk) => done.test((text += chunk)) && resolve(text));
        void child.then(() => resolve(undefined));
      });
      if (printed !== undefined) {
        if (line[0] === 'run') child.kill();
        return printed;
      }
      const { exitCode, stderr } = await child;
      journal.note(`${line[0]} exited with ${exitCode}: ${stderr.slice(-400)}`);
      // A late signal may have cancelled the run. The next look at its status finds that.
      if (exitCode === ExitCode.refused && line[0] === 'resume') return '{}';
      await pause(this.scene, AGAIN_AFTER_MS);
    }
  }
}
