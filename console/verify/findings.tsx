import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Verification } from '../api/types';
import { pageHref } from '../shell/address';
import { useHub } from '../shell/context';
import { Badge, type Tone } from '../ui/badge';
import { inConsoleWords } from '../ui/console-words';
import { count, counted, sum } from '../ui/format';
import { Section } from '../ui/section';
import { CountCell, Table } from '../ui/table';
import { Value } from '../ui/value';

const TONES = { checked: 'good', 'not-checked': 'plain', unreadable: 'bad' } as const;

/** Agreement is claimed only for what was compared. */
function verdictOf({
  differences,
  differencesLeftOut,
  remaining,
  conflicts,
  problems,
  dismissed,
  conclusive,
  endpoints,
}: Verification): {
  tone: Tone;
  text: string;
} {
  const compared = counted(
    sum(endpoints, ({ records }) => records),
    'record',
  );
  const mended = differences.length + differencesLeftOut - remaining;
  const unchecked = endpoints.filter(({ status }) => status !== 'checked').length;
  const pending = sum(endpoints, (endpoint) => endpoint.pending);
  const sentences = [
    mended > 0 && `${counted(mended, 'difference')} mended.`,
    remaining > 0 && `${counted(remaining, 'difference')} in the ${compared} compared.`,
    conflicts > 0 && `The systems do not agree: ${counted(conflicts, 'conflict is', 'conflicts are')} open.`,
    remaining + mended + conflicts === 0 && `No differences in the ${compared} compared.`,
    !conclusive && 'Not everything could be compared.',
    problems + dismissed > conflicts &&
      `The hub has ${counted(problems, 'open problem')} and ${count(dismissed)} dismissed.`,
    unchecked > 0 && `${counted(unchecked, 'endpoint')} could not be checked.`,
    pending > 0 && `${counted(pending, 'entity has', 'entities have')} changes that are not delivered yet.`,
  ];
  const tone = remaining + conflicts > 0 ? 'bad' : conclusive ? 'good' : 'warn';
  return { tone, text: sentences.filter(Boolean).join(' ') };
}

export function Findings({ verification }: { verification: Verification }): ReactNode {
  const { hub, detail } = useHub();
  const { differences, differencesLeftOut, uncertain, uncertainLeftOut, endpoints } = verification;
  const { tone, text } = verdictOf(verification);
  const modelOf = (endpoint: string): string | undefined =>
    detail.live?.description.endpoints.find(({ name }) => name === endpoint)?.model;
  const numbers = ['compared', 'not delivered', 'differences'].map((number) => ({ number }));
  return (
    <>
      <p className={`notice ${tone}`} role="status">
        {text}
      </p>
      {differences.length > 0 && (
        <Section title="Differences">
          <Table
            label="Differences"
            columns={['endpoint', 'key', 'kind', 'field', 'expected', 'found']}
            items={differences}
          >
            {({ endpoint, key, kind, field, expected, found, mended, reason }) => (
              <>
                <td>{endpoint}</td>
                <td>
                  <Link to={pageHref(hub, 'find', { text: key, model: modelOf(endpoint) })}>
                    <Value value={key} />
                  </Link>
                </td>
                <td>
                  <Badge tone={mended ? 'plain' : 'bad'}>{kind}</Badge> {mended && <Badge tone="good">mended</Badge>}
                  {reason !== undefined && <div className="text">Not mended: {inConsoleWords(reason)}</div>}
                </td>
                <td>{field}</td>
                {[expected, found].map((value, position) => (
                  <td key={position}>{kind === 'different' && <Value value={value} />}</td>
                ))}
              </>
            )}
          </Table>
          {differencesLeftOut > 0 && <p className="muted">{count(differencesLeftOut)} more are not listed.</p>}
        </Section>
      )}
      {uncertain.length > 0 && (
        <Section title="Changed by the system or by a person">
          <Table label="Uncertain values" columns={['endpoint', 'key', 'field', 'expected', 'found']} items={uncertain}>
            {({ endpoint, key, field, expected, found }) => (
              <>
                <td>{endpoint}</td>
                {[key, field, expected, found].map((value, position) => (
                  <td key={position}>
                    <Value value={value} />
                  </td>
                ))}
              </>
            )}
          </Table>
          {uncertainLeftOut > 0 && <p className="muted">{count(uncertainLeftOut)} more are not listed.</p>}
        </Section>
      )}
      <Section title="What was compared">
        <Table label="What was compared" columns={['endpoint', 'result', ...numbers]} items={endpoints}>
          {(endpoint) => (
            <>
              <th scope="row">{endpoint.endpoint}</th>
              <td className="text">
                <Badge tone={TONES[endpoint.status]}>{endpoint.status.replace('-', ' ')}</Badge> {endpoint.reason}
                {endpoint.notCompared.map(({ reason, entities, message }) => (
                  <div key={reason}>
                    Not compared for {counted(entities, 'entity', 'entities')}: {message}.
                  </div>
                ))}
                {endpoint.fieldsNotCompared.length > 0 && (
                  <div>
                    Not compared, as constant or written only on create: {endpoint.fieldsNotCompared.join(', ')}.
                  </div>
                )}
              </td>
              <CountCell value={endpoint.records} />
              <CountCell value={endpoint.pending} />
              <CountCell value={endpoint.differences} />
            </>
          )}
        </Table>
      </Section>
    </>
  );
}
