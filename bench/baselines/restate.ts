// A Restate workflow for each customer, on a one-node server that syncs its log to disk.
import { once } from 'node:events';
import { createServer } from 'node:http2';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { execa } from 'execa';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { Pool } from 'undici';
import { httpUrl } from '../../embedded/addresses.js';
import { LOOPBACK, freePort } from '../../embedded/ports.js';
import { type Bill, job, steps, timeBilling } from './job.js';

// Node 20 lacks this, and the SDK needs it.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};
process.env.RESTATE_LOGGING = 'WARN';
const restate = await import('@restatedev/restate-sdk');

const billCustomer = restate.workflow({
  name: 'billCustomer',
  handlers: {
    async run(context, bill: Bill) {
      const paymentIntent = await context.run('reserve', () => steps.reserve(bill));
      const status = await context.run('charge', () => steps.charge(bill, paymentIntent));
      await context.run('confirm', () => steps.confirm(bill, status));
    },
  },
});

const ports: number[] = [];
while (ports.length < 4) ports.push(await freePort(undefined, ports));
const [servicePort, nodePort, adminPort, ingressPort] = ports;

const service = createServer(restate.createEndpointHandler({ services: [billCustomer] }));
await once(service.listen(servicePort, LOOPBACK), 'listening');

const program = `@restatedev/restate-server-${process.platform}-${process.arch}/bin/restate-server`;
const server = execa(createRequire(import.meta.url).resolve(program), ['--no-logo'], {
  env: {
    RESTATE_BASE_DIR: join(job.folder, 'restate'),
    RESTATE_DISABLE_TELEMETRY: 'true',
    RESTATE_LOG_FILTER: 'warn',
    RESTATE_LISTEN_MODE: 'tcp',
    RESTATE_BIND_IP: LOOPBACK,
    RESTATE_ADVERTISED_HOST: LOOPBACK,
    RESTATE_BIND_ADDRESS: `${LOOPBACK}:${nodePort}`,
    RESTATE_ADMIN__BIND_ADDRESS: `${LOOPBACK}:${adminPort}`,
    RESTATE_INGRESS__BIND_ADDRESS: `${LOOPBACK}:${ingressPort}`,
    // The default of 24 is for a cluster. On a few cores, fewer make for larger writes.
    RESTATE_DEFAULT_NUM_PARTITIONS: '1',
  },
  stdio: 'inherit',
  reject: false,
});

const [admin, ingress] = [new Pool(httpUrl(adminPort)), new Pool(httpUrl(ingressPort))];

async function post(to: Pool, path: string, input: object) {
  const headers = { 'content-type': 'application/json' };
  const answer = await to.request({ method: 'POST', path, headers, body: JSON.stringify(input) });
  const text = await answer.body.text();
  if (answer.statusCode >= 300) throw new Error(`${path}: ${answer.statusCode} ${text}`);
}

try {
  await pRetry(() => post(admin, '/deployments', { uri: httpUrl(servicePort) }));
  await timeBilling((bills) =>
    pMap(bills, (bill) => post(ingress, `/billCustomer/${bill.key}/run`, bill), {
      concurrency: job.width,
    }),
  );
} finally {
  server.kill('SIGKILL');
  await Promise.all([server, admin.close(), ingress.close()]);
  service.close();
}
