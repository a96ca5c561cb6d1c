import type { ReactNode } from 'react';
import type { HubStatus } from '../api/types';
import { count, duration } from '../ui/format';
import { Section } from '../ui/section';
import { Table } from '../ui/table';
import { Ago } from '../ui/time';

const MIB = 2 ** 20;

/** The databases whose logs the hub follows. */
export function Captures({ captures }: Pick<HubStatus, 'captures'>): ReactNode {
  if (captures.length === 0) return null;
  return (
    <Section title="Followed logs">
      <Table
        label="Followed logs"
        columns={['system', 'endpoints', { number: 'lag' }, { number: 'log kept' }, 'trouble']}
        items={captures}
      >
        {({ system, endpoints, lagMs, retainedBytes, gap, dropFailure }) => (
          <>
            <th scope="row">{system}</th>
            <td>{endpoints.join(', ')}</td>
            <td className="number">{duration(lagMs)}</td>
            <td className="number">{retainedBytes !== null && `${count(Math.ceil(retainedBytes / MIB))} MiB`}</td>
            <td className="text">
              {gap && (
                <p>
                  The log was lost <Ago at={gap.at} />, which led to a full read: {gap.reason}
                </p>
              )}
              {dropFailure !== null && <p>Its slot could not be dropped: {dropFailure}</p>}
            </td>
          </>
        )}
      </Table>
    </Section>
  );
}
