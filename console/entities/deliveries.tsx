import type { ReactNode } from 'react';
import type { EndpointStatus, EntityView } from '../api/types';
import { useHub } from '../shell/context';
import { Badge, type Tone } from '../ui/badge';
import { Section } from '../ui/section';
import { Table } from '../ui/table';
import { Ago } from '../ui/time';
import { Message } from './message';

interface DeliverySummary {
  state: string;
  tone: Tone;
  why: string;
  since?: string;
}

function whyDue(status: EndpointStatus | undefined): string {
  if (status?.paused) return 'The endpoint is paused.';
  if (status?.stopped) return `The endpoint has stopped: ${status.stopped.message}`;
  return status?.type === 'batch-subscribe-messages' ? 'It goes with the next batch.' : 'It is on its way.';
}

/** An earlier write says nothing once the entity has lost its record in that system. */
function lossOf({ history, records, deleted }: EntityView, system: string): DeliverySummary | undefined {
  const unlinked = history.findLast(
    ({ event, message }) => event === 'unlinked' && message?.startsWith(`from ${system} `),
  );
  const ended = records.find((record) => record.system === system && record.state !== 'duplicate');
  if (deleted) return undefined;
  if (ended)
    return { state: `${ended.state ?? ''} there`, tone: 'warn', why: `Its key in ${system} was ${ended.key ?? ''}.` };
  const why = `Its link to ${system} was removed, so the hub knows no record there. The next change may create one.`;
  return unlinked && { state: 'not linked', tone: 'warn', why, since: unlinked.at };
}

function summaryOf(
  entity: EntityView,
  endpoint: { name: string; system: string },
  status?: EndpointStatus,
): DeliverySummary {
  const delivery = entity.deliveries.find((one) => one.endpoint === endpoint.name);
  if (delivery) {
    const { state, since, message } = delivery;
    if (state === 'due') return { state, since, tone: 'info', why: `${whyDue(status)} ${message ?? ''}` };
    const why =
      message ?? (state === 'in doubt' ? 'A write got no answer, and the hub is finding out what happened.' : '');
    return { state, since, why, tone: state === 'failed' ? 'bad' : 'warn' };
  }
  const written = entity.history.findLast((event) => event.event === 'written' && event.endpoint === endpoint.name);
  const record = entity.records.find(({ system, state }) => system === endpoint.system && state === 'live');
  const lost = record ? undefined : lossOf(entity, endpoint.system);
  if (lost) return lost;
  if (written ?? record) {
    const why = record?.key ? `Its key in ${endpoint.system} is ${record.key}.` : '';
    return { state: written ? 'delivered' : 'nothing due', tone: 'good', why, since: written?.at };
  }
  const notSent = (why: string): DeliverySummary => ({ state: 'not sent', tone: 'plain', why });
  if (entity.deleted) return notSent('The entity is deleted.');
  if (entity.records.every(({ values }) => values === null))
    return notSent('Its key is known, but no record of it has been taken in.');
  return notSent(
    'Nothing is due. Either the endpoint is new and awaits a sync, or a setting leaves the entity out: ' +
      'filter, operations, supportedSystems, startAt or indexOnly.',
  );
}

/** For each subscriber of the entity's model: whether it has the entity, and if not, why. */
export function Deliveries({ entity }: { entity: EntityView }): ReactNode {
  const { detail, status } = useHub();
  const subscribers = (detail.live?.description.endpoints ?? []).filter(
    ({ name, roles, model, transactionType }) =>
      entity.deliveries.some(({ endpoint }) => endpoint === name) ||
      (roles.includes('subscriber') && model === entity.model && transactionType === entity.transactionType),
  );
  if (subscribers.length === 0) return null;
  return (
    <Section title="Delivery">
      <Table label="Delivery" columns={['to', 'endpoint', 'state', 'detail', 'since']} items={subscribers}>
        {(endpoint) => {
          const live = status.data?.endpoints.find(({ name }) => name === endpoint.name);
          const { state, tone, why, since } = summaryOf(entity, endpoint, live);
          return (
            <>
              <th scope="row">{endpoint.system}</th>
              <td>{endpoint.name}</td>
              <td>
                <Badge tone={tone}>{state}</Badge>
              </td>
              <td className="text">
                <Message text={why} />
              </td>
              <td>
                <Ago at={since} />
              </td>
            </>
          );
        }}
      </Table>
    </Section>
  );
}
