import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import type { Environment } from '../../core/platform/settings.js';
import { buildPath } from './build.js';
import { inheritedEnvironment } from './cli.js';

const IN_PSEUDO_TERMINAL = `
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(['sh', '-c', 'stty cols 500 rows 50; ' + sys.argv[1], *sys.argv[2:]])))`;

export const [ENTER, DOWN] = ['\r', '\x1b[B'];

/** Runs a line of shell at a real pseudo-terminal, in which `billonce` is the built command. */
export function atTerminal(line: string, env: Environment, cwd: string) {
  const script = `billonce() { "$0" "$BUILT" "$@"; }; ${line}`;
  const child = execa('python3', ['-c', IN_PSEUDO_TERMINAL, script, process.execPath], {
    cwd,
    env: { ...inheritedEnvironment(), ...env, BUILT: buildPath('scripts/billonce.js') },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill());
  let raw = '';
  let seen = 0;
  child.stdout.on('data', (bytes) => (raw += bytes));
  const unseen = () => stripVTControlCharacters(raw.slice(seen));
  const waitFor = (text: RegExp) =>
    vi.waitFor(() => expect(unseen()).toMatch(text), { timeout: 60_000 });

  return {
    /** Waits for the text, and then types. */
    async type(after: RegExp, keys: string) {
      await waitFor(after);
      seen = raw.length;
      child.stdin.write(keys);
    },
    /** Waits for a list of choices, and picks the one with this label. */
    async choose(label: RegExp) {
      await waitFor(/●[^]*└/);
      const choices = unseen().match(/[●○] .*/g);
      const start = choices.findLastIndex((choice) => choice.startsWith('●'));
      const steps = choices.slice(start).findIndex((choice) => label.test(choice));
      expect(steps, choices.join('\n')).toBeGreaterThanOrEqual(0);
      await this.type(/●/, DOWN.repeat(steps) + ENTER);
      await waitFor(/[◇■]/);
      seen = raw.indexOf('◇', seen);
    },
    async ended() {
      const { exitCode } = await child;
      return { exitCode, raw, text: stripVTControlCharacters(raw) };
    },
  };
}
