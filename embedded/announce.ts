/** Tells the user what is being installed or started, apart from the command's own output. */
export function announce(message: string): void {
  process.stderr.write(`${message}\n`);
}
