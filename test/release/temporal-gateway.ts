import { once } from 'node:events';
import { connect, createSecureServer } from 'node:http2';
import { onTestFinished } from 'vitest';

const [PERMISSION_DENIED, UNAUTHENTICATED] = [7, 16];

/** Stands before a Temporal as a managed one's front door does: TLS, a key, and no operator calls. */
export async function startGateway(temporalAddress, { apiKey, ...tls }) {
  const temporal = connect(`http://${temporalAddress}`).on('error', () => undefined);
  const server = createSecureServer(tls).on('stream', (near, headers) => {
    const refuse = (status, message) =>
      near.respond(
        { 'content-type': 'application/grpc', 'grpc-status': status, 'grpc-message': message },
        { endStream: true },
      );
    near.on('error', () => undefined);
    if (apiKey && headers.authorization !== `Bearer ${apiKey}`) {
      return refuse(UNAUTHENTICATED, 'Request unauthenticated.');
    }
    if (headers[':path'].includes('OperatorService')) {
      return refuse(PERMISSION_DENIED, 'Request unauthorized.');
    }

    const far = temporal.request({ ...headers, ':scheme': 'http' });
    let trailers = {};
    far.on('error', () => near.destroy()).on('trailers', (given) => (trailers = given));
    far.on('response', (given) => {
      if (near.destroyed) return;
      if ('grpc-status' in given) return near.respond(given, { endStream: true });
      near.respond(given, { waitForTrailers: true });
      far.pipe(near).on('wantTrailers', () => near.sendTrailers(trailers));
    });
    near.on('close', () => far.close()).pipe(far);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    temporal.destroy();
    server.close();
  });
  return `127.0.0.1:${server.address().port}`;
}
