import { provide } from './provide.js';
import { build, postgres } from './resources.js';

export default provide(build, postgres);
