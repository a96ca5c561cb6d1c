import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { get, hubPath } from '../api/client';
import type { ChangesView } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { PropertyValue } from '../entities/property-value';
import { pageHref, useQueryParams } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { DialogButton } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Time } from '../ui/time';
import { useLoad } from '../ui/use-load';
import { filterOf, Filters } from './filters';
import { UndoDialog } from './undo-dialog';

const PAGE = 50;

function ChangeTable({ changes }: Pick<ChangesView, 'changes'>): ReactNode {
  const { hub } = useHub();
  return (
    <Table
      label="Changes, oldest first"
      columns={['when', 'endpoint', 'entity', 'what', 'values', 'run']}
      items={changes}
    >
      {({ at, endpoint, entity, model, operation, values, run }) => (
        <>
          <td>
            <Time at={at} />
          </td>
          <td className="nowrap">{endpoint}</td>
          <td>
            <EntityLink id={entity} withModel />
          </td>
          <td>{operation}</td>
          <td className="text">
            {values.map((value) => (
              <span key={value.property} className="pair">
                <small>{value.property}</small>{' '}
                {operation !== 'create' && (
                  <>
                    <PropertyValue model={model} name={value.property} value={value.old} /> →{' '}
                  </>
                )}
                <PropertyValue model={model} name={value.property} value={value.new} />
              </span>
            ))}
          </td>
          <td>
            <Link to={pageHref(hub, 'changes', { run })} className="nowrap" title={run}>
              This run
            </Link>
          </td>
        </>
      )}
    </Table>
  );
}

export function ChangesPage(): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  const query = useQueryParams();
  const filter = filterOf((name) => query.get(name));
  const after = query.get('after') ?? undefined;
  const load = useLoad(['changes', hub, filter, after], (signal) =>
    get<ChangesView>(hubPath(hub, 'changes'), signal, { ...filter, after, limit: PAGE }),
  );
  const isFiltered = Object.keys(filter).length > 0;
  return (
    <>
      <Filters filter={filter} />
      {canEdit && (
        <div className="row">
          <p className="grow muted">
            The oldest change comes first. An undo takes back all that the filters select, and keeps later edits.
          </p>
          <DialogButton disabled={!isFiltered} dialog={(close) => <UndoDialog filter={filter} onClose={close} />}>
            Undo…
          </DialogButton>
        </div>
      )}
      <Loaded load={load}>
        {({ changes, next, hasMore }) => (
          <>
            {changes.length === 0 ? (
              <Empty title={after ? 'There are no later changes' : 'No changes found'} />
            ) : (
              <ChangeTable changes={changes} />
            )}
            {hasMore && <Link to={pageHref(hub, 'changes', { ...filter, after: next })}>Later changes</Link>}
          </>
        )}
      </Loaded>
    </>
  );
}
