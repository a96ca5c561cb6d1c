import { useState, type ReactNode } from 'react';
import { get, hubPath, post } from '../api/client';
import type { ParkedList, Problem } from '../api/types';
import { useHub } from '../shell/context';
import { Failure } from '../ui/states';
import { announce } from '../ui/toast';
import { refresh, useLoad } from '../ui/use-load';
import { Comparison, type Case } from './comparison';

const MOST_LOADED = 200;

async function casesOf(
  hub: string,
  { name, model, system }: Record<'name' | 'model' | 'system', string>,
  signal: AbortSignal,
): Promise<Case[]> {
  const query = { kind: 'ambiguous', limit: MOST_LOADED };
  const { records } = await get<ParkedList>(hubPath(hub, 'endpoints', name, 'parked'), signal, query);
  if (records.length === 0) return [];
  const problems = await get<Problem[]>(hubPath(hub, 'problems'), signal, { ...query, endpoint: name });
  return records.map(({ id, key, values, candidates }) => {
    const resolve = async (answer: object, outcome: string): Promise<void> => {
      await post(hubPath(hub, 'resolutions'), { ids: [id], ...answer });
      announce(`${system} ${key ?? ''} ${outcome} with the next sync.`);
    };
    const message = problems.find((problem) => problem.id === id)?.message ?? '';
    return {
      id,
      model,
      reasons: `A new record in ${system}: ${message.replace(/ Resolve it with .*$/, '')}`,
      record: {
        id,
        label: `${system} ${key ?? ''} (new)`,
        values: Object.fromEntries(values.map((one) => [one.property, one.new])),
      },
      entities: candidates,
      choice: 'Link to',
      choose: (entity) => resolve({ link: entity.id }, 'is linked'),
      keepApart: () => resolve({ create: true }, `becomes a new ${model}`),
    };
  });
}

/** The new records that the hub could not match by itself. They are the publishers' `ambiguous` problems. */
export function Questions(): ReactNode {
  const { hub, detail } = useHub();
  const [answered, setAnswered] = useState<string[]>([]);
  const publishers = detail.live?.description.endpoints.filter(({ roles }) => roles.includes('publisher')) ?? [];
  const load = useLoad(['questions', hub], async (signal) =>
    (await Promise.all(publishers.map((publisher) => casesOf(hub, publisher, signal)))).flat(),
  );
  if (load.error) return <Failure error={load.error} retry={load.reload} />;
  const cases = load.data?.filter(({ id }) => !answered.includes(id)) ?? [];
  const onAnswered = ({ id }: Case): void => {
    setAnswered([...answered, id]);
    if (cases.length === 1) void refresh();
  };
  return cases.length > 0 && <Comparison label="The hub asks" cases={cases} onAnswered={onAnswered} />;
}
