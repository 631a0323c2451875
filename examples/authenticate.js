// A page on which a customer finishes the payments that their bank wants authenticated.
// Usage: STRIPE_PUBLISHABLE_KEY=pk_test_... node authenticate.js cus_Alder
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { paymentsToAuthenticate } from 'billonce';

const { STRIPE_PUBLISHABLE_KEY, STRIPE_JS_URL = 'https://js.stripe.com/v3/' } = process.env;
if (!STRIPE_PUBLISHABLE_KEY || !process.argv[2]) {
  throw new Error('Set STRIPE_PUBLISHABLE_KEY, and name a customer.');
}
const page = (await readFile(new URL('authenticate.html', import.meta.url), 'utf8'))
  .replace('STRIPE_JS_URL', STRIPE_JS_URL)
  .replace('STRIPE_PUBLISHABLE_KEY', STRIPE_PUBLISHABLE_KEY);

// Your app's sign-in goes here. Never take the customer's id from the request.
const session = randomUUID();
const customers = new Map([[session, process.argv[2]]]);

async function answer(request) {
  const [, token, resource] = request.url.split('/');
  const customer = customers.get(token);
  if (customer === undefined) return [403, 'text/plain', 'Sign in first.'];
  if (resource !== 'payments') return [200, 'text/html', page];
  return [200, 'application/json', JSON.stringify(await paymentsToAuthenticate(customer))];
}

export const server = createServer(async (request, response) => {
  const [status, type, body] = await answer(request).catch((error) => {
    console.error(error.message);
    return [503, 'text/plain', 'Try again shortly.'];
  });
  response.writeHead(status, {
    'Content-Type': `${type}; charset=utf-8`,
    'Cache-Control': 'no-store',
    'Referrer-Policy': 'strict-origin',
  });
  response.end(body);
});
await once(server.listen(0, '127.0.0.1'), 'listening');

export const url = `http://127.0.0.1:${server.address().port}/${session}/`;
console.log(`Open ${url}`);
