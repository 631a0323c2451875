import { listPlans } from '../../core/index.js';
import { Empty, Heading, Pager, paging } from '../parts/index.js';
import { type Route, type View, type Visit, get } from '../route.js';
import { taskRoute } from '../background.js';
import { decisionRoutes } from './decisions.js';
import { lineRoutes } from './lines.js';
import { PlanTable } from './parts.js';
import { planPage } from './plan-page.js';
import { uploadRoutes } from './upload.js';

async function listPage({ call, query, may }: Visit): Promise<View> {
  const { items, next } = await listPlans({ ...call, ...paging(query) });
  return {
    title: 'Plans',
    body: (
      <>
        <Heading title="Plans" lead="What each file would charge, newest first.">
          {may('operator') && (
            <a class="button primary" href="/plans/new">
              New plan
            </a>
          )}
        </Heading>
        <section>
          {items.length === 0 ? (
            <Empty title="No plans">An operator makes one by uploading a file of invoices.</Empty>
          ) : (
            <PlanTable label="Plans" plans={items} />
          )}
          <Pager next={next} />
        </section>
      </>
    ),
  };
}

export const routes: Route[] = [
  get('/plans', 'viewer', listPage),
  ...uploadRoutes,
  taskRoute('Plans'),
  get('/plans/:id', 'viewer', planPage),
  ...lineRoutes,
  ...decisionRoutes,
];
