import { ExitCode } from './exit-code.js';
import { printJson, say } from './output/terminal.js';

/** Ends a command whose plan or request someone else must approve. `document` is its JSON, if that is wanted. */
export function leaveToApprover(id: string, document?: object): void {
  if (document) printJson(document);
  say(
    `This waits for an approver, in the console or with: billonce approvals approve ${id}`,
    'yellow',
  );
  process.exitCode = ExitCode.personNeeded;
}
