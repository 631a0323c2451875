/** Whether a host, with or without a port, is this machine. No proxy could reach it. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/i.test(host);
}
