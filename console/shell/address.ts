import { useNavigate, useSearchParams } from 'react-router';
import { hubPath, queryText, type Query } from '../api/client';

/** `#/hubs/HUB/PAGE/ID?query`. Whatever a person would want to share or come back to is in the address. */

export const pageHref = (hub: string, page: string, query?: Query): string =>
  `/${hubPath(hub, page)}${queryText(query)}`;
export const entityHref = (hub: string, id: string): string => `/${hubPath(hub, 'entities', id)}`;

const openPage = (): string | undefined => location.hash.split('?')[0];

/** Goes to an address. It does nothing once the person has left the page, so that a slow request never pulls them back. */
export function useGo(): (href: string) => void {
  const navigate = useNavigate();
  const page = openPage();
  return (href) => {
    if (openPage() === page) void navigate(href);
  };
}

export const useQueryParams = (): URLSearchParams => useSearchParams()[0];
