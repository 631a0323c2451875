import { createContext } from 'preact';
import { useContext } from 'preact/hooks';

export interface PageContext {
  url: URL;
  csrfToken: string;
}

export const Page = createContext<PageContext | undefined>(undefined);

export function usePage(): PageContext {
  const page = useContext(Page);
  if (page === undefined) throw new TypeError('This part must be rendered inside a page');
  return page;
}
