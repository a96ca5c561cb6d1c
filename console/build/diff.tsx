import type { ReactNode } from 'react';
import { stringifyJson, toJson } from '../../core/values/json';
import { get, hubPath } from '../api/client';
import type { HubDiff } from '../api/types';
import { useCanEdit, useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';

const TONES = { added: 'good', removed: 'bad', changed: 'warn' } as const;
const LONGEST_LINE = 90;

function Setting({ value }: { value: unknown }): ReactNode {
  if (value === undefined) return null;
  const line = typeof value === 'string' ? value : stringifyJson(toJson(value));
  const isShort = typeof value === 'string' || line.length <= LONGEST_LINE;
  return <code className="text value">{isShort ? line : stringifyJson(toJson(value), 2)}</code>;
}

interface Props {
  /** Left out, it is the live version. */
  from?: number;
  to: number | 'draft';
  /** It is loaded once for each revision, so that it never changes under a person who is about to act on it. */
  revision?: string;
}

export function Diff({ from, to, revision }: Props): ReactNode {
  const { hub } = useHub();
  const showsValues = useCanEdit();
  const load = useLoad(
    ['diff', hub, from, to, revision],
    (signal) => get<HubDiff>(hubPath(hub, 'diff'), signal, { from, to }),
    { isJob: true },
  );
  return (
    <Loaded load={load}>
      {({ differences }) =>
        differences.length === 0 ? (
          <p className="notice">No setting differs.</p>
        ) : (
          <Table
            label="Changed settings"
            columns={['setting', 'change', ...(showsValues ? ['before', 'after'] : [])]}
            items={differences}
          >
            {({ path, change, before, after }) => (
              <>
                <td>
                  <code className="text">{path}</code>
                </td>
                <td>
                  <Badge tone={TONES[change]}>{change}</Badge>
                </td>
                {showsValues &&
                  [before, after].map((value, position) => (
                    <td key={position}>
                      <Setting value={value} />
                    </td>
                  ))}
              </>
            )}
          </Table>
        )
      }
    </Loaded>
  );
}
