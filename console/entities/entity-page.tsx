import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { get, hubPath } from '../api/client';
import type { EntityView, Problem } from '../api/types';
import { problemsWithKeys } from '../problems/by-key';
import { ProblemTable } from '../problems/problem-table';
import { FRESH_MS, useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { Section } from '../ui/section';
import { Failure, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';
import { Value } from '../ui/value';
import { Deliveries } from './deliveries';
import { titleOf } from './found-table';
import { MergeActions } from './merge-actions';
import { SideBySide } from './side-by-side';
import { Timeline } from './timeline';

function OpenProblems({ entity }: { entity: EntityView }): ReactNode {
  const { hub, detail } = useHub();
  const keys = [...new Set(entity.records.flatMap(({ key }) => key ?? []))];
  const load = useLoad(['problems of', hub, keys], (signal) => problemsWithKeys(hub, keys, signal), {
    everyMs: FRESH_MS,
  });
  // A record that the hub could not take belongs to no entity, and a duplicate to an absorbed one. Both are known by
  // their system and key.
  const isOwn = ({ kind, entity: id, model, endpoint, key }: Problem): boolean => {
    if (id !== undefined && kind !== 'duplicate') return id === entity.id;
    const system = detail.live?.description.endpoints.find(({ name }) => name === endpoint)?.system;
    return model === entity.model && entity.records.some((record) => record.system === system && record.key === key);
  };
  const problems = load.data?.filter(isOwn) ?? [];
  if (load.error) return <Failure error={load.error} retry={load.reload} />;
  return (
    problems.length > 0 && (
      <Section title="Open problems">
        <ProblemTable problems={problems} isMixed />
      </Section>
    )
  );
}

function RelatedData({ items }: { items: EntityView['relatedData'] }): ReactNode {
  return (
    <Section title="Related Data">
      {items.length === 0 ? (
        <p className="muted">It has none.</p>
      ) : (
        <Table label="Related Data" columns={['item', 'system', 'value']} items={items}>
          {({ label, system, value }) => (
            <>
              <th scope="row">{label}</th>
              <td>{system}</td>
              <td>
                <Value value={value} />
              </td>
            </>
          )}
        </Table>
      )}
    </Section>
  );
}

export function EntityPage(): ReactNode {
  const { hub } = useHub();
  const { id = '' } = useParams();
  const load = useLoad(['entity', hub, id], (signal) => get<EntityView>(hubPath(hub, 'entities', id), signal), {
    everyMs: FRESH_MS,
  });
  return (
    <Loaded load={load}>
      {(entity) => (
        <>
          <div className="row">
            <h2 className="title text">{titleOf(entity)}</h2>
            {entity.transactionType !== 'default' && <Badge>{entity.transactionType}</Badge>}
            {entity.deleted && <Badge tone="bad">deleted</Badge>}
            <small>id {entity.id}</small>
            <MergeActions entity={entity} />
          </div>
          <Deliveries entity={entity} />
          <OpenProblems entity={entity} />
          <SideBySide entity={entity} />
          <RelatedData items={entity.relatedData} />
          <Timeline entity={entity} />
        </>
      )}
    </Loaded>
  );
}
