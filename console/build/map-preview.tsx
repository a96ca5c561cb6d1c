import type { ReactNode } from 'react';
import { jsonOrText } from '../../core/values/json';
import { hubPath, post } from '../api/client';
import { resultOf, startJob } from '../api/jobs';
import type { Endpoint, HubDescription, MapPreview, Sample } from '../api/types';
import { pauseInTyping } from '../api/typing';
import { PropertyValue } from '../entities/property-value';
import { useHub } from '../shell/context';
import { Section } from '../ui/section';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad, type Load } from '../ui/use-load';
import { Value } from '../ui/value';
import { fieldsOf } from './sample-fields';

/** A few of the endpoint's records, read from its system. Null for no endpoint. */
export function useSample(text: string, endpoint: string | undefined): Load<Sample | null> {
  const { hub } = useHub();
  return useLoad(
    ['sample', hub, text, endpoint],
    async (signal) =>
      endpoint === undefined
        ? null
        : resultOf<Sample>('samples', await startJob(hubPath(hub, 'samples'), { text, endpoint }), signal),
    { isJob: true },
  );
}

function Side({ title, rows }: { title: string; rows: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <div className="stack tight">
      <Table label={title} columns={[title, '']} items={rows} size={12}>
        {([name, value]) => (
          <>
            <th scope="row">{name}</th>
            <td>{value}</td>
          </>
        )}
      </Table>
    </div>
  );
}

const plainRows = (values: Iterable<[string, unknown]>): [string, ReactNode][] =>
  [...values].map(([name, value]) => [name, <Value value={value} />]);

interface Props {
  /** The draft as it is, and with the dialog's edits. */
  text: string;
  edited: () => string;
  /** Changes whenever `edited` would. */
  editsKey: unknown;
  endpoint: Endpoint;
  description: HubDescription;
}

/** One record before and after the map: on its way in for an endpoint that reads, and else on its way out. */
export function BeforeAndAfter({ text, edited, editsKey, endpoint, description }: Props): ReactNode {
  const { hub, status } = useHub();
  const { name, system, model } = endpoint;
  const reads = !endpoint.roles.every((role) => role === 'subscriber');
  const hasEntities = status.data?.endpoints.some((one) => one.model === model && one.totals.published > 0);
  const publisher = description.endpoints.find((one) => one.model === model && one.roles.includes('publisher'));
  const from = reads ? name : hasEntities ? undefined : publisher?.name;
  const sample = useSample(text, from);
  const record = sample.data?.records[0];
  const source = record && { ...record, endpoint: from };
  const load = useLoad(
    ['preview', hub, name, editsKey, source],
    async (signal) => {
      await pauseInTyping();
      if (from !== undefined && !source) return null;
      return post<MapPreview>(hubPath(hub, 'map-previews'), { text: edited(), endpoint: name, source }, signal);
    },
    { isJob: true, keepsOld: true },
  );
  return (
    <Section title="A sample record">
      <Loaded load={load}>
        {(preview) => {
          if (!preview || (!preview.values && preview.fault === null))
            return (
              <p className="muted">
                {sample.data === undefined && !sample.error ? 'Reading…' : 'There is no record to show.'}
              </p>
            );
          const { values, fields, entity, fault } = preview;
          const inHub = Object.entries(values ?? {}).map(([property, value]): [string, ReactNode] => [
            property,
            entity === null ? <Value value={value} /> : <PropertyValue model={model} name={property} value={value} />,
          ]);
          const before = reads && record ? plainRows(fieldsOf([jsonOrText(record.record)])) : inHub;
          return (
            <div className="halves" aria-busy={load.isOld}>
              <Side title={`Before, in ${reads ? system : 'the hub'}`} rows={before} />
              {fault === null ? (
                <Side
                  title={`After, in ${reads ? 'the hub' : system}`}
                  rows={reads ? inHub : plainRows(Object.entries(fields ?? {}))}
                />
              ) : (
                <p className="notice bad text">This record would not get through: {fault}</p>
              )}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}
