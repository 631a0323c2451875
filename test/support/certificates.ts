import { chown } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** Self-signed certificates for a server on loopback and for its client. PostgreSQL can read the key. */
export async function makeCertificates(folder) {
  const [cert, key] = [join(folder, 'tls.crt'), join(folder, 'tls.key')];
  const [clientCert, clientKey] = [join(folder, 'client.crt'), join(folder, 'client.key')];
  const leaf = ['-addext', 'basicConstraints=CA:FALSE'];
  const names = ['-addext', 'subjectAltName=DNS:localhost'];
  const make = (out, keyOut) =>
    execa`openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost ${leaf} ${names} -out ${out} -keyout ${keyOut}`;
  await Promise.all([make(cert, key), make(clientCert, clientKey)]);
  const owner = process.getuid() === 0 && Number((await execa`id -u postgres`).stdout);
  if (owner) await chown(key, owner, -1);
  return { cert, key, clientCert, clientKey, uid: owner || undefined };
}
