import { runPath } from '../../console/paths.js';
import { DEFAULT_SERIES } from '../../core/domain/run.js';
import { addUser, createSignInLink } from '../../core/index.js';
import { startAllServices } from '../../embedded/services.js';
import type { Stage } from './story.js';

/** Starts the console, and gives a link that signs an admin in, at the demo's run. */
export async function linkToConsole({ environment, period }: Stage): Promise<string> {
  await startAllServices(environment);
  const { email } = await addUser('you@example.com', { environment, role: 'admin' });
  const link = new URL((await createSignInLink(email, { environment })).url);
  link.searchParams.set('next', runPath({ series: DEFAULT_SERIES, period }));
  return link.href;
}
