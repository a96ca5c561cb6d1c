import { get, hubPath } from '../api/client';
import type { EntitySummary, EntityView } from '../api/types';

export interface Scope {
  hub: string;
  model: string;
  transactionType?: string;
}

export interface RecordLink {
  system: string;
  keySpace?: string;
  key: string;
}

export const MOST_ROWS = 500;
export const MOST_FOUND = 20;

export const relationsPath = ({ hub, model }: Scope): string => hubPath(hub, 'relations', model);

/** Each row is one entity's links. */
export async function firstRows(scope: Scope, signal: AbortSignal): Promise<RecordLink[][]> {
  const query = { format: 'json', limit: MOST_ROWS, transactionType: scope.transactionType };
  const rows = await get<Record<string, string | null>[]>(relationsPath(scope), signal, query);
  return rows.map((row) =>
    Object.entries(row).flatMap(([column, key]) => {
      const [system = '', keySpace] = column.split(':');
      return key === null ? [] : [{ system, keySpace, key }];
    }),
  );
}

export async function rowsMatching(scope: Scope, text: string, signal: AbortSignal): Promise<RecordLink[][]> {
  const { hub, model, transactionType } = scope;
  const search = async (keysOnly: boolean): Promise<EntitySummary[]> => {
    const found = await get<EntitySummary[]>(hubPath(hub, 'search'), signal, {
      text,
      model,
      keysOnly,
      limit: MOST_FOUND,
    });
    return found.filter((entity) => transactionType === undefined || entity.transactionType === transactionType);
  };
  const byKey = await search(true);
  const entities = await Promise.all(
    (byKey.length > 0 ? byKey : await search(false)).map(({ id }) =>
      get<EntityView>(hubPath(hub, 'entities', id), signal),
    ),
  );
  return entities.map(({ records }) =>
    records.flatMap(({ system, keySpace, key, state }) =>
      key !== null && state === 'live' ? [{ system, keySpace, key }] : [],
    ),
  );
}
