import {
  type Server,
  signal,
  startProcess,
  stopProcess,
  untilReady,
} from '../../embedded/server-process.js';

/** Starts a server and waits until it is ready. `defer` is told how to stop it. */
export async function serve(
  name: string,
  server: Server,
  logFile: string,
  defer: (stop: () => Promise<unknown>) => void,
) {
  const started = startProcess(server, logFile);
  const { identity } = started;
  if (identity !== undefined) {
    // An interrupt or a crash skips what was deferred.
    const abandon = () => signal(identity, 'SIGQUIT');
    process.prependOnceListener('exit', abandon);
    defer(() => stopProcess(identity, 10_000).finally(() => process.off('exit', abandon)));
  }
  await untilReady(name, server, started);
  return identity;
}
