import { hostname, userInfo } from 'node:os';

/** Who is at the keyboard, for the record of approvals and stops. */
export function actor(): string {
  return `${process.env.SUDO_USER ?? process.env.USER ?? userInfo().username}@${hostname()}`;
}
