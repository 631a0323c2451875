import type { Route } from '../route.js';
import { accountRoutes } from './account.js';
import { auditRoutes } from './audit.js';
import { ruleRoutes } from './rule.js';
import { scheduleRoutes } from './schedules.js';
import { userRoutes } from './users.js';

export const routes: Route[] = [
  ...scheduleRoutes,
  ...auditRoutes,
  ...userRoutes,
  ...ruleRoutes,
  ...accountRoutes,
];
