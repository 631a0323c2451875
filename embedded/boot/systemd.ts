import { mkdir, rm, writeFile } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { Refusal, messageOf } from '../../core/platform/errors.js';
import type { Environment } from '../../core/platform/settings.js';
import { configFolder } from '../environment.js';
import { runInstaller } from '../programs/installer.js';
import { type BootService, RESTART_SECONDS, STOP_SECONDS, type ServiceManager } from './manager.js';

/** A user unit, so that it needs no root and runs as the owner of the home. */
export function systemd(environment: Environment): ServiceManager {
  const systemctl = (...args: string[]): Promise<string> =>
    runInstaller('systemctl', ['--user', ...args], environment);
  const fileFor = (name: string): string =>
    join(configFolder(environment), 'systemd/user', `${name}.service`);

  return {
    startsAt: 'boot',
    fileFor,
    async register(service) {
      await systemctl('daemon-reload').catch((error: unknown) => {
        throw new Refusal(
          'systemd does not answer for this user. Log in as the user, not through su or sudo. ' +
            'Without systemd, have your init system run `billonce service run`.',
          [messageOf(error)],
        );
      });
      await enableLinger(environment);
      const file = fileFor(service.name);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, unitFor(service));
      await systemctl('daemon-reload');
      await systemctl('enable', `${service.name}.service`);
    },
    async start(name) {
      await systemctl('restart', `${name}.service`);
    },
    async remove(name) {
      await systemctl('disable', '--now', `${name}.service`);
      await rm(fileFor(name));
      await systemctl('daemon-reload');
    },
    showLog: ({ name }) => `journalctl --user --unit ${name}`,
  };
}

/** Without it, a user's units start at login and stop at logout. */
async function enableLinger(environment: Environment): Promise<void> {
  const { username } = userInfo();
  const loginctl = (...args: string[]): Promise<string> =>
    runInstaller('loginctl', [...args, username], environment);
  try {
    if ((await loginctl('show-user', '--property=Linger')) === 'Linger=yes') return;
    await loginctl('enable-linger');
  } catch (error) {
    throw new Refusal(
      `This user's services may not start at boot. Run \`sudo loginctl enable-linger ${username}\`, and try again.`,
      [messageOf(error)],
    );
  }
}

function unitFor({ command, variables }: BootService): string {
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value ?? ''}`);
  // Variables are expanded in a command's arguments, and nowhere else.
  const words = command.map((word, index) => (index === 0 ? word : word.replace(/\$/g, '$$$$')));
  return `# Written by \`billonce service install\`.
[Unit]
Description=billonce's embedded services
# What it needs at boot, such as a database elsewhere, may take any time to come up.
StartLimitIntervalSec=0

[Service]
ExecStart=${words.map(quoted).join(' ')}
${assignments.map((assignment) => `Environment=${quoted(assignment)}`).join('\n')}
# After \`billonce down\` it ends with 0, and stays down.
Restart=on-failure
RestartSec=${RESTART_SECONDS}
# Only the command is signalled, so that it can stop the worker before what the worker needs.
KillMode=mixed
TimeoutStopSec=${STOP_SECONDS}
# The supervisor restarts a part that runs out of memory.
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

/** systemd reads JSON's escapes inside double quotes, and takes `%` for a specifier. */
function quoted(word: string): string {
  return JSON.stringify(word).replaceAll('%', '%%');
}
