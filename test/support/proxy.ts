import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';

/** Reaches this machine's own servers, but is no loopback address, so it stands in for a remote host. */
export const asRemote = (url) => url.replace('127.0.0.1', '0.0.0.0');

/** A forward proxy that records each tunnel asked of it, and opens it to that port on loopback. */
export async function startProxy() {
  const sockets = [];
  const server = createServer().on('connect', ({ url }, client) => {
    proxy.tunnels.push(url);
    sockets.push(client.on('error', () => undefined));
    if (proxy.refusing) return void client.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const target = connect(Number(url.split(':').at(-1)), '127.0.0.1', () => {
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(target).pipe(client);
    });
    sockets.push(target.on('error', () => client.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  const proxy = { url: `http://127.0.0.1:${server.address().port}`, tunnels: [], refusing: false };
  return proxy;
}
