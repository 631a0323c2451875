import { readFile } from 'node:fs/promises';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

const root = new URL('../../..', import.meta.url);
const text = await readFile(new URL('docker-compose.yml', root), 'utf8');
const compose = parse(text, { merge: true }).services;
const services = Object.entries(compose);

test('the Compose file pins its images, keeps to loopback, and has no default secret', () => {
  const holders = (secret) =>
    services.filter(([, service]) => JSON.stringify(service).includes(secret)).map(([n]) => n);

  for (const [name, { image, ports = [], restart, healthcheck }] of services) {
    expect(image, name).toMatch(/:\d+\.\d+/);
    for (const port of ports) expect(port, name).toMatch(/^127\.0\.0\.1:/);
    if (restart) expect(healthcheck, name).toHaveProperty('test');
  }
  expect(text).not.toMatch(/\$\{\w*(PASSWORD|TOKEN|KEY)(?!:\?)/);
  expect(holders('STRIPE_SECRET_KEY')).toEqual(['vault']);
  expect(holders('BILLONCE_VAULT_TOKEN')).toEqual(['vault', 'console', 'billonce']);
  expect(holders('VAULT_PASSWORD')).toEqual(['postgres', 'vault']);
});

test('one service builds the image, and none pulls it', () => {
  const tags = services.flatMap(([name, { build, image }]) => (build ? [image ?? name] : []));
  expect(tags).toEqual([compose.worker.image]);
  for (const [name, { image, pull_policy }] of services) {
    if (tags.includes(image)) expect(pull_policy, name).toBe('never');
  }
});

test("PostgreSQL leaves a local server's port alone", () => {
  expect(compose.postgres.ports).toEqual(['127.0.0.1:${POSTGRES_PORT:-54320}:5432']);
});

test("the UI's cookie works over plain HTTP, as Safari needs", () => {
  expect(compose['temporal-ui'].environment.TEMPORAL_CSRF_COOKIE_INSECURE).toBe('true');
});

test('a proxy is passed on for Stripe and webhooks, and not used between the services', () => {
  for (const name of ['vault', 'worker', 'console', 'billonce']) {
    expect(compose[name].environment).toMatchObject({
      https_proxy: null,
      no_proxy: expect.stringMatching(/^temporal,vault,simulator,/),
    });
  }
});

test('a checkout that converts line endings leaves scripts with LF, and fixtures as they are', async () => {
  const attribute = async (name, path) =>
    (await execa({ cwd: root })`git check-attr ${name} ${path}`).stdout.split(': ').at(-1);
  for (const script of ['deploy/make-env.sh', 'deploy/databases.sql', '.ci/run', 'Dockerfile']) {
    expect(await attribute('eol', script), script).toBe('lf');
  }
  expect(await attribute('text', 'test/fixtures/any.csv')).toBe('unset');
});
