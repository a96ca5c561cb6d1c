import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { chunks } from '../../core/chunks';
import { call, hubPath } from '../api/client';
import type { EntityName } from '../api/types';
import { entityHref } from '../shell/address';
import { useHub } from '../shell/context';
import { useLoad } from '../ui/use-load';

type Names = Partial<Record<string, EntityName>>;

const IDS_IN_A_REQUEST = 100;

const batches = new Map<string, { ids: string[]; names: Promise<Names> }>();

async function namesOf(hub: string, ids: string[]): Promise<Names> {
  await new Promise((resolve) => setTimeout(resolve));
  batches.delete(hub);
  const pages = [...chunks(ids, IDS_IN_A_REQUEST)].map((id) =>
    call<Names>('GET', hubPath(hub, 'names'), { query: { id } }),
  );
  return Object.assign({}, ...(await Promise.all(pages))) as Names;
}

/** The names that one render needs are fetched together, so that a table of links costs one request. */
async function nameOf(hub: string, id: string): Promise<EntityName | null> {
  const ids = batches.get(hub)?.ids ?? [];
  const batch = batches.get(hub) ?? { ids, names: namesOf(hub, ids) };
  batches.set(hub, batch);
  ids.push(id);
  return (await batch.names)[id] ?? null;
}

/** A link to an entity, under its key and name. */
export function EntityLink({ id, withModel }: { id: string; withModel?: boolean }): ReactNode {
  const { hub } = useHub();
  const { data: name, error } = useLoad(['name', hub, id], () => nameOf(hub, id));
  if (name === null)
    return (
      <i className="muted" title={id}>
        an erased entity
      </i>
    );
  if (!name) return error ? <Link to={entityHref(hub, id)}>{id}</Link> : <span className="muted">…</span>;
  return (
    <span>
      {withModel && <small>{name.model} </small>}
      <Link to={entityHref(hub, id)}>
        <bdi>{name.record ?? name.model}</bdi>
      </Link>
      {name.title !== null && (
        <>
          {' '}
          <bdi>{name.title}</bdi>
        </>
      )}
    </span>
  );
}
