import type { Role } from '../../core/domain/roles.js';

export const ROLE_WORDS: Record<Role, { name: string; may: string }> = {
  viewer: { name: 'Viewer', may: 'Sees everything, and changes nothing.' },
  operator: {
    name: 'Operator',
    may: 'Makes plans, stops runs, and asks for releases and refunds.',
  },
  approver: { name: 'Approver', may: 'Does all that an operator does, and approves.' },
  admin: { name: 'Admin', may: 'Does all that an approver does, and manages users and the rule.' },
};
