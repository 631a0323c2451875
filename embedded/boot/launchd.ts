import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import type { Environment } from '../../core/platform/settings.js';
import { runInstaller } from '../programs/installer.js';
import { type BootService, RESTART_SECONDS, STOP_SECONDS, type ServiceManager } from './manager.js';

/** A launch agent, which needs no root, and starts when its user logs in. */
export function launchd(environment: Environment): ServiceManager {
  const domain = `gui/${userInfo().uid}`;
  const launchctl = (...args: string[]): Promise<string> =>
    runInstaller('launchctl', args, environment);
  const fileFor = (name: string): string =>
    join(environment.HOME ?? homedir(), 'Library/LaunchAgents', `${name}.plist`);
  // It fails when the agent is not loaded, which is the state that is wanted.
  const unload = (name: string): Promise<unknown> =>
    launchctl('bootout', `${domain}/${name}`).catch(() => undefined);

  return {
    startsAt: 'login',
    fileFor,
    async register(service) {
      const file = fileFor(service.name);
      await mkdir(dirname(file), { recursive: true });
      await writeFile(file, plistFor(service), { mode: 0o644 });
    },
    async start(name) {
      await unload(name);
      await launchctl('bootstrap', domain, fileFor(name));
    },
    async remove(name) {
      await unload(name);
      await rm(fileFor(name));
    },
    showLog: ({ logFile }) => `tail ${JSON.stringify(logFile)}`,
  };
}

function plistFor({ name, command, variables, logFile }: BootService): string {
  const entries = Object.entries(variables).map(
    ([variable, value = '']) => `<key>${variable}</key>${string(value)}`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>EnvironmentVariables</key><dict>${entries.join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>ExitTimeOut</key><integer>${STOP_SECONDS}</integer>
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`;
}

function string(text: string): string {
  return `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`;
}
