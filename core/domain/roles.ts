/** Each role may do all that those before it may. */
export const ROLES = ['viewer', 'operator', 'approver', 'admin'] as const;

export type Role = (typeof ROLES)[number];

export function hasRole({ role }: { role: Role }, least: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(least);
}

/** Whether what they ask for must wait for someone else's approval. A caller with no token has no user. */
export function needsApprover({
  user,
  twoPeople,
}: {
  user?: { role: Role };
  twoPeople: boolean;
}): boolean {
  return twoPeople || (user !== undefined && !hasRole(user, 'approver'));
}
