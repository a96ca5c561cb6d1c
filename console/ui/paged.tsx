import { useState, type ReactNode } from 'react';
import { count } from './format';

interface PagedProps<Item> {
  items: Item[];
  size?: number;
  children: (page: Item[]) => ReactNode;
}

export function Paged<Item>({ items, size = 50, children }: PagedProps<Item>): ReactNode {
  const [wanted, setWanted] = useState(0);
  const last = Math.max(0, Math.ceil(items.length / size) - 1);
  const page = Math.min(wanted, last);
  const shown = items.slice(page * size, (page + 1) * size);
  return (
    <>
      {children(shown)}
      {last > 0 && (
        <div className="row end pager">
          <span className="muted" aria-live="polite">
            {count(page * size + 1)}–{count(page * size + shown.length)} of {count(items.length)}
          </span>
          <button type="button" aria-disabled={page === 0} onClick={() => setWanted(Math.max(0, page - 1))}>
            Previous
          </button>
          <button type="button" aria-disabled={page === last} onClick={() => setWanted(page + 1)}>
            Next
          </button>
        </div>
      )}
    </>
  );
}
