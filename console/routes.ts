import { routes as admin } from './admin/routes.js';
import { routes as approvals } from './approvals/routes.js';
import { routes as books } from './books/routes.js';
import { routes as plans } from './plans/routes.js';
import type { Route } from './route.js';
import { routes as runs } from './runs/routes.js';
import { routes as support } from './support/routes.js';

/** Every route behind the sign-in. */
export const ROUTES: Route[] = [...approvals, ...plans, ...runs, ...support, ...books, ...admin];
