import type { ReactNode } from 'react';
import { post } from '../api/client';
import { refusalField } from '../api/errors';
import type { TestReport, Validation } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { InfoDialog } from '../ui/dialog';
import { count } from '../ui/format';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';

/** Runs the map tests in the hub's folder against the text in the editor. */
export function TestsDialog({ text, onClose }: { text: string; onClose: () => void }): ReactNode {
  const { hub } = useHub();
  const load = useLoad(['tests', hub, text], (signal) => post<TestReport>('tests', { hub, text }, signal), {
    isJob: true,
  });
  const mistakes = refusalField(load.error, 'mistakes') as Validation['mistakes'] | undefined;
  return (
    <InfoDialog title="Map tests" onClose={onClose}>
      <Loaded load={load}>
        {({ passed, failed, tests }) => (
          <>
            <p className={`notice ${failed > 0 ? 'bad' : 'good'}`} role="status">
              {count(passed)} passed, and {count(failed)} failed.
            </p>
            <Table
              label="Tests"
              columns={['test', 'result']}
              items={tests.toSorted((one, other) => Number(one.ok) - Number(other.ok))}
              size={10}
            >
              {({ name, file, line, ok, differences }) => (
                <>
                  <th scope="row" className="text">
                    {name} <small className="block">{`${file}, line ${line}`}</small>
                  </th>
                  <td className="text">
                    <Badge tone={ok ? 'good' : 'bad'}>{ok ? 'passes' : 'fails'}</Badge>{' '}
                    {differences.map(({ message }) => message).join('\n')}
                  </td>
                </>
              )}
            </Table>
          </>
        )}
      </Loaded>
      {mistakes?.map(({ file, line, message }, position) => (
        <p key={position} className="text">
          <strong>{`${file ?? 'The hub file'}, line ${line}`}</strong> {message}
        </p>
      ))}
    </InfoDialog>
  );
}
