import { Fragment, type ReactElement, type ReactNode } from 'react';
import { count } from './format';
import { Paged } from './paged';

/** A column's heading. `{ number }` is the heading of a column of numbers, which is aligned to the right. */
type Column = string | ReactElement | { number: string };

interface TableProps<Item> {
  label: string;
  columns: Column[];
  items: Item[];
  size?: number;
  /** Needed where a row holds state, such as an open dialog, and the list may change under it. */
  keyOf?: (item: Item) => string | number;
  /** For a table whose columns are compared, and so must stay side by side. */
  keepsColumns?: boolean;
  /** An item's cells. */
  children: (item: Item) => ReactNode;
}

/** In a narrow window, a table with more columns than this shows each row as a block of labelled values. */
const MOST_NARROW_COLUMNS = 3;

/** Gives each cell its column's heading, which the style sheet shows where rows are blocks. */
function labelCells(table: HTMLTableElement | null): void {
  const headings = table?.tHead?.rows[0]?.cells;
  // A cell's dialog may hold a table of its own, with other headings.
  for (const cell of table?.querySelectorAll<HTMLTableCellElement>(':scope > tbody > tr > td') ?? [])
    cell.dataset.label = headings?.[cell.cellIndex]?.textContent ?? '';
}

export function Table<Item>({
  label,
  columns,
  items,
  size,
  keyOf,
  keepsColumns,
  children,
}: TableProps<Item>): ReactNode {
  const stacks = !keepsColumns && columns.length > MOST_NARROW_COLUMNS;
  return (
    <Paged items={items} size={size}>
      {(page) => (
        <div className={stacks ? 'table stacks' : 'table'}>
          {/* React calls a ref again whenever it is a new function, so the cells are labelled after each render. */}
          <table aria-label={label} ref={(table) => labelCells(table)}>
            <thead>
              <tr>
                {columns.map((column, position) => (
                  <Fragment key={position}>
                    {typeof column === 'object' && 'number' in column ? (
                      <th className="number">{column.number}</th>
                    ) : (
                      <th>{column}</th>
                    )}
                  </Fragment>
                ))}
              </tr>
            </thead>
            <tbody>
              {page.map((item, position) => (
                <tr key={keyOf?.(item) ?? position}>{children(item)}</tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Paged>
  );
}

/** A zero is shown in grey, so that the other counts stand out. */
export function CountCell({ value }: { value: number }): ReactNode {
  return <td className={value === 0 ? 'number muted' : 'number'}>{count(value)}</td>;
}
