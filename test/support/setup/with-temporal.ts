import { provide } from './provide.js';
import { build, postgres, temporal } from './resources.js';

export default provide(build, postgres, temporal);
