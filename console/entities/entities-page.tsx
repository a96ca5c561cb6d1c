import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { call, get, hubPath } from '../api/client';
import type { EntityList, EntitySummary, Property } from '../api/types';
import { entityHref, pageHref, useGo, useQueryParams } from '../shell/address';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { Choice, Field, fieldOf } from '../ui/fields';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { announceError, clearError } from '../ui/toast';
import { refresh, useLoad } from '../ui/use-load';
import { propertiesOf, withoutChildren } from './properties';
import { PropertyValue } from './property-value';

const PAGE = 50;

/** The API filters a reference by its target's id, and a person knows the target by a key. */
async function conditionOf(hub: string, { name, kind, type }: Property, text: string): Promise<string> {
  if (kind !== 'reference' || text === '') return `${name}=${text}`;
  const query = { text, model: type, keysOnly: true };
  const [target, second] = await call<EntitySummary[]>('GET', hubPath(hub, 'search'), { query });
  if (!target) throw new Error(`No ${type} has the key "${text}".`);
  if (second)
    throw new Error(`More than one ${type} has the key "${text}". Give its key in another system, or its id.`);
  return `${name}=${target.id}`;
}

function NewFilter({ properties, onAdd }: { properties: Property[]; onAdd: (condition: string) => void }): ReactNode {
  const { hub } = useHub();
  const [chosen, setChosen] = useState<string>();
  const property = properties.find(({ name }) => name === chosen) ?? properties[0];
  if (!property) return null;
  return (
    <form
      role="search"
      className="row bottom grow filters"
      onSubmit={(event) => {
        event.preventDefault();
        clearError();
        conditionOf(hub, property, fieldOf(new FormData(event.currentTarget), 'value').trim()).then(
          onAdd,
          announceError,
        );
      }}
    >
      <Choice
        label="Property"
        value={property.name}
        options={properties.map(({ name }) => name)}
        onChange={setChosen}
      />
      <Field
        label={property.kind === 'reference' ? `Key of the ${property.type}` : 'Whole value'}
        name="value"
        placeholder="empty"
      />
      <button className="primary">Filter</button>
    </form>
  );
}

function EntityTable({
  model,
  properties,
  entities,
}: { model: string; properties: Property[] } & Pick<EntityList, 'entities'>): ReactNode {
  const { hub } = useHub();
  return (
    <Table
      label="Entities"
      columns={['keys', ...properties.map(({ name }) => name)]}
      items={entities}
      size={PAGE}
      keyOf={({ id }) => id}
    >
      {({ id, keys, values, transactionType }) => (
        <>
          <th scope="row">
            <Link to={entityHref(hub, id)}>
              {keys.flatMap(({ system, key, name }) => (name === null ? `${system} ${key}` : [])).join(', ') || model}
            </Link>{' '}
            {transactionType !== 'default' && <Badge>{transactionType}</Badge>}
          </th>
          {properties.map(({ name }) => (
            <td key={name}>
              <PropertyValue model={model} name={name} value={values[name]} />
            </td>
          ))}
        </>
      )}
    </Table>
  );
}

export function EntitiesPage(): ReactNode {
  const { hub, detail } = useHub();
  const query = useQueryParams();
  const go = useGo();
  const models = detail.live?.description.models ?? [];
  const model = query.get('model') ?? models[0]?.name;
  const where = query.getAll('where');
  const after = query.get('after') ?? undefined;
  const load = useLoad(['entities', hub, model, where, after], async (signal) =>
    model === undefined
      ? null
      : get<EntityList>(hubPath(hub, 'models', model, 'entities'), signal, { where, after, limit: PAGE }),
  );
  if (model === undefined) return <Empty title="This hub has no models" />;
  const properties = withoutChildren(propertiesOf(detail.live?.description, model));
  const nameIn = (condition: string): string => condition.slice(0, condition.indexOf('='));
  const without = (condition: string): string[] => where.filter((one) => nameIn(one) !== nameIn(condition));
  const add = (condition: string): void => {
    void refresh();
    go(pageHref(hub, 'entities', { model, where: [...without(condition), condition] }));
  };
  return (
    <>
      <div className="row bottom">
        <Choice
          label="Model"
          value={model}
          options={models.map(({ name }) => name)}
          onChange={(name) => go(pageHref(hub, 'entities', { model: name }))}
        />
        <NewFilter key={model} properties={properties} onAdd={add} />
      </div>
      {where.length > 0 && (
        <div className="row">
          {where.map((condition) => {
            const name = nameIn(condition);
            return (
              <span key={condition} className="chip">
                {name} is <PropertyValue model={model} name={name} value={condition.slice(name.length + 1) || null} />{' '}
                <Link
                  to={pageHref(hub, 'entities', { model, where: without(condition) })}
                  aria-label={`Remove the filter on ${name}`}
                >
                  ✕
                </Link>
              </span>
            );
          })}
        </div>
      )}
      <Loaded load={load}>
        {(list) =>
          list && (
            <>
              {list.entities.length > 0 ? (
                <EntityTable model={model} properties={properties} entities={list.entities} />
              ) : (
                <Empty title={where.length > 0 ? `No ${model} has these values` : `The hub has no ${model} yet`}>
                  {where.length > 0
                    ? 'A filter takes a whole value. Find also looks for a part of one.'
                    : 'A sync brings them in.'}
                </Empty>
              )}
              <div className="row end">
                {after !== undefined && <Link to={pageHref(hub, 'entities', { model, where })}>First page</Link>}
                {list.next !== null && (
                  <Link to={pageHref(hub, 'entities', { model, where, after: list.next })}>Next page</Link>
                )}
              </div>
            </>
          )
        }
      </Loaded>
    </>
  );
}
