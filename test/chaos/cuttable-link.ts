import { once } from 'node:events';
import { type AddressInfo, type Socket, connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { LOOPBACK } from '../../embedded/ports.js';

/** A TCP proxy to a port on loopback, whose open connections can be cut. */
export async function openLink(toPort: number) {
  const open = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    open.add(near);
    const far = connect({ host: LOOPBACK, port: toPort, noDelay: true });
    pipeline(near, far, near, () => open.delete(near));
  }).listen(0, LOOPBACK);
  await once(server, 'listening');

  const cut = () => open.forEach((socket) => socket.destroy());
  return {
    /** The address, led through this link. */
    reroute: (address: string) =>
      address.replace(`:${toPort}`, `:${(server.address() as AddressInfo).port}`),
    cut,
    close() {
      server.close();
      cut();
    },
  };
}
