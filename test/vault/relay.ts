import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A way to the test's database that can be cut, or can hold back the reply to one query. */
export async function relayTo(databaseUrl: string) {
  const { hostname, port } = new URL(databaseUrl);
  const sockets = new Set<Socket>();
  const held: { database: Socket; client: Socket }[] = [];
  let down = false;
  let holding: string | undefined;

  const server = createServer((client) => {
    if (down) return void client.destroy();
    const database = connect(Number(port), hostname);
    for (const socket of [client, database]) {
      sockets.add(socket);
      socket.setNoDelay().on('error', () => undefined);
      socket.on('close', () => [client, database].forEach((each) => each.destroy()));
    }
    client.on('data', (bytes) => {
      if (holding === undefined || !bytes.includes(holding)) return;
      holding = undefined;
      database.unpipe(client);
      held.push({ database, client });
    });
    client.pipe(database).pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const url = new URL(databaseUrl);
  url.port = String((server.address() as AddressInfo).port);
  return {
    url: url.href,
    holdReplyTo: (sql: string) => void (holding = sql),
    release: () => held.splice(0).forEach(({ database, client }) => database.pipe(client)),
    cut() {
      down = true;
      sockets.forEach((socket) => socket.destroy());
    },
    restore: () => void (down = false),
  };
}
