import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { HubStatus } from '../api/types';
import { Badge } from '../ui/badge';
import { count, sum } from '../ui/format';
import { pageHref } from './address';
import { PAGES } from './pages';

export function Tabs({ hub, page, status }: { hub: string; page: string; status?: HubStatus | null }): ReactNode {
  const current = PAGES.find(({ path }) => path === page)?.under ?? page;
  const counts: Partial<Record<string, number>> = {
    problems: status?.problems,
    held: sum(status?.endpoints ?? [], ({ held }) => held ?? 0),
  };
  return (
    <nav className="tabs" aria-label="Pages">
      {PAGES.filter(({ under }) => under === undefined).map(({ path, title }) => {
        const number = counts[path] ?? 0;
        return (
          <Link key={path} to={pageHref(hub, path)} aria-current={path === current && 'page'}>
            {title} {number > 0 && <Badge tone={path === 'held' ? 'warn' : 'bad'}>{count(number)}</Badge>}
          </Link>
        );
      })}
    </nav>
  );
}
