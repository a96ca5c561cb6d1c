import type { ReactNode } from 'react';
import type { EntityView, EventView } from '../api/types';
import { Badge, type Tone } from '../ui/badge';
import { Section } from '../ui/section';
import { Table } from '../ui/table';
import { Time } from '../ui/time';
import { Message } from './message';
import { PropertyValue } from './property-value';

const TONES: Partial<Record<EventView['event'], Tone>> = {
  written: 'good',
  failed: 'bad',
  conflict: 'warn',
  deleted: 'warn',
};

function Workflow({ event: { event, workflow, link } }: { event: EventView }): ReactNode {
  if (!workflow) return null;
  if (link === undefined) return <small className="text">{workflow.id}</small>;
  return (
    <a href={link} target="_blank" rel="noreferrer" title={workflow.id}>
      {event === 'written' || event === 'failed' ? 'Saga' : 'Run'}&nbsp;↗
    </a>
  );
}

export function Timeline({ entity }: { entity: EntityView }): ReactNode {
  const columns = ['when', 'what', 'endpoint', 'detail', 'workflow'];
  return (
    <Section title="Timeline">
      {entity.history.length === 0 ? (
        <p className="muted">Nothing has happened to it yet.</p>
      ) : (
        <Table label="Timeline, newest first" columns={columns} items={entity.history.toReversed()}>
          {(event) => (
            <>
              <td>
                <Time at={event.at} />
              </td>
              <td>
                <Badge tone={TONES[event.event]}>{event.event}</Badge> {event.operation}
              </td>
              <td>{event.endpoint}</td>
              <td className="text">
                {Object.entries(event.values ?? {}).map(([name, value]) => (
                  <span key={name} className="pair">
                    <small>{name}</small> <PropertyValue model={entity.model} name={name} value={value} />
                  </span>
                ))}
                {event.message && <Message text={event.message} />}
              </td>
              <td>
                <Workflow event={event} />
              </td>
            </>
          )}
        </Table>
      )}
    </Section>
  );
}
