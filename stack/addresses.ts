import { LOOPBACK } from './ports.js';

export const DATABASE_USER = 'billonce';

export function databaseUrl(port: number, password: string): string {
  return `postgres://${DATABASE_USER}:${password}@${LOOPBACK}:${port}/postgres?sslmode=disable`;
}

export function grpcAddress(port: number): string {
  return `${LOOPBACK}:${port}`;
}

export function httpUrl(port: number): string {
  return `http://${LOOPBACK}:${port}`;
}
