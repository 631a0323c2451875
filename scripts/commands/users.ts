import { Command, InvalidArgumentError, Option } from 'commander';
import { ROLES, type Role } from '../../core/domain/roles.js';
import {
  type User,
  addUser,
  auditTrail,
  changeUser,
  createSignInLink,
  createToken,
  currentUser,
  listTokens,
  listUsers,
  removeUser,
  revokeToken,
} from '../../core/index.js';
import { parseDurationMs } from '../../core/platform/duration.js';
import { print, printJson, printSecret, say } from '../output/terminal.js';
import { auditLines, tokenLines, userLines } from '../output/users.js';
import { allOf, countFrom } from '../pages.js';

interface Flags {
  json?: true;
}

const EVENTS_SHOWN = 50;

export const command = new Command('users');

subcommand('list', 'List the users and their roles', { isDefault: true }).action(
  async ({ json }: Flags) => {
    const users = await allOf(listUsers);
    if (json) printJson({ users });
    else for (const line of userLines(users)) print(line);
  },
);

subcommand('add <email>', 'Add a user')
  .addOption(roleOption().makeOptionMandatory())
  .option('--name <name>', 'their name')
  .action(async (email: string, { json, ...options }: Flags & { role: Role; name?: string }) => {
    const user = await addUser(email, options);
    printUser(user, json);
    say(`To let them sign in to the console: billonce users link ${user.email}`);
  });

subcommand('change <email>', "Change a user's role or name")
  .addOption(roleOption())
  .option('--name <name>', 'their name')
  .action(async (email: string, { json, ...options }: Flags & { role?: Role; name?: string }) => {
    printUser(await changeUser(email, options), json);
  });

subcommand('remove <email>', 'Remove a user, and end their sessions and tokens').action(
  async (email: string, { json }: Flags) => {
    const user = await removeUser(email);
    if (json) printJson(user);
    else print(`Removed ${user.email}. Their sessions, tokens and links have ended.`);
  },
);

subcommand('link <email>', 'Print a link that signs a user in to the console once')
  .option('--send', 'e-mail it to them instead')
  .action(async (address: string, { json, send }: Flags & { send?: true }) => {
    const { email, url, expiresAt } = await createSignInLink(address, { send });
    if (json) {
      printJson({ email, url: send ? undefined : url, expiresAt });
      return;
    }
    const lasts = `It signs ${email} in once, until ${expiresAt.toISOString()}`;
    if (send) {
      print(`The link has been e-mailed. ${lasts}.`);
      return;
    }
    if (url.startsWith('/')) {
      say("Put the console's address before this path, or set BILLONCE_CONSOLE_URL.", 'yellow');
    }
    say(`Keep this link secret. ${lasts}:`);
    printSecret(url);
  });

subcommand('token [email]', 'Make a personal token, by default your own; it is shown once')
  .option('--label <text>', 'what it is for')
  .option('--expires <time>', 'such as 12h or 90d (default: when it is revoked)', lifetimeFrom)
  .action(
    async (email: string | undefined, flags: Flags & { label?: string; expires?: number }) => {
      const token = await createToken({ email, label: flags.label, lifetimeMs: flags.expires });
      if (flags.json) {
        printJson(token);
        return;
      }
      say(
        `Made ${token.id} for ${token.email}. Set BILLONCE_TOKEN to this, which is shown only now:`,
      );
      printSecret(token.secret);
    },
  );

subcommand('tokens [email]', "List a user's personal tokens, by default your own").action(
  async (email: string | undefined, { json }: Flags) => {
    const tokens = await allOf((page) => listTokens({ ...page, email }));
    if (json) printJson({ tokens });
    else for (const line of tokenLines(tokens)) print(line);
  },
);

subcommand('revoke <token-id>', 'End a personal token').action(
  async (tokenId: string, { json }: Flags) => {
    const token = await revokeToken(tokenId);
    if (json) printJson(token);
    else print(`Revoked ${token.id}, a token of ${token.email}.`);
  },
);

subcommand('whoami', 'Show the user whose token is in BILLONCE_TOKEN').action(
  async ({ json }: Flags) => {
    const user = await currentUser();
    if (user) printUser(user, json);
    else if (json) printJson(null);
    else print('BILLONCE_TOKEN is not set, so commands act as no user.');
  },
);

subcommand('audit', 'Show who did what, newest first')
  .option('--limit <count>', 'how many acts', countFrom, EVENTS_SHOWN)
  .action(async ({ json, limit }: Flags & { limit: number }) => {
    const events = await allOf(auditTrail, limit);
    if (json) printJson({ events });
    else for (const line of auditLines(events)) print(line);
  });

function subcommand(usage: string, description: string, options?: { isDefault: true }): Command {
  return command
    .command(usage, options)
    .description(description)
    .option('--json', 'print one JSON document');
}

function roleOption(): Option {
  return new Option('--role <role>', 'what they may do').choices(ROLES);
}

function printUser(user: User, json?: true): void {
  if (json) printJson(user);
  else print(`${user.email} has the role ${user.role}.`);
}

/** A bare 90 is more likely meant as days than as seconds, so the unit is required. */
function lifetimeFrom(text: string): number {
  const ms = /\d\s*$/.test(text) ? undefined : parseDurationMs(text);
  if (ms) return ms;
  throw new InvalidArgumentError('Give a time such as 12h or 90d.');
}
