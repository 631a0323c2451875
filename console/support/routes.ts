import { type Route, get, post } from '../route.js';
import { customerPage } from './customer.js';
import { searchFurther, searchPage } from './search.js';

export const routes: Route[] = [
  get('/search', 'viewer', searchPage),
  post('/search', 'operator', searchFurther),
  get('/customers/:customer', 'viewer', customerPage),
];
