import type { ReactNode } from 'react';
import type { Summary } from '../api/types';
import { CountCell, Table } from '../ui/table';

const COUNTS = ['read', 'published', 'rejected', 'created', 'updated', 'deleted', 'waiting', 'failed'] as const;

/** The counts of a sync, or of a plan. */
export function SummaryTable({ summary }: { summary: Summary }): ReactNode {
  const columns = ['endpoint', ...COUNTS.map((number) => ({ number }))];
  return (
    <Table label="Counts by endpoint" columns={columns} items={Object.entries(summary.endpoints)}>
      {([endpoint, counts]) => (
        <>
          <th scope="row">{endpoint}</th>
          {COUNTS.map((name) => (
            <CountCell key={name} value={counts[name]} />
          ))}
        </>
      )}
    </Table>
  );
}
