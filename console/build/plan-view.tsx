import { useState, type ReactNode } from 'react';
import type { Plan } from '../api/types';
import { KindBadge } from '../problems/kinds';
import { ProblemKeys } from '../problems/problem-keys';
import { SummaryTable } from '../shell/summary-table';
import { Badge } from '../ui/badge';
import { inConsoleWords } from '../ui/console-words';
import { Choice } from '../ui/fields';
import { count, counted, sum } from '../ui/format';
import { Section } from '../ui/section';
import { Table } from '../ui/table';
import { Value } from '../ui/value';

const TONES = { create: 'good', update: 'info', delete: 'bad', receipt: 'plain' } as const;

function Fields({ fields }: Pick<Plan['changes'][number], 'fields'>): ReactNode {
  return fields.map(({ field, old, value }) => (
    <div key={field}>
      <small>{field}</small>{' '}
      {old !== undefined && (
        <>
          <del>
            <Value value={old} />
          </del>
          {' → '}
        </>
      )}
      <Value value={value} />
    </div>
  ));
}

function Writes({ plan: { changes, changesLeftOut } }: { plan: Plan }): ReactNode {
  const [endpoint, setEndpoint] = useState('');
  const endpoints = [...new Set(changes.map((change) => change.endpoint))];
  const shown = changes.filter((change) => endpoint === '' || change.endpoint === endpoint);
  const filter = endpoints.length > 1 && (
    <Choice label="Endpoint" value={endpoint} options={endpoints} other="All" onChange={setEndpoint} />
  );
  return (
    <Section title="Writes" actions={filter}>
      <Table
        key={endpoint}
        label="Writes"
        columns={['endpoint', 'write', 'key', 'source key', 'fields']}
        items={shown}
        size={20}
      >
        {({ endpoint: name, operation, key, sourceKey, fields }) => (
          <>
            <td>{name}</td>
            <td>
              <Badge tone={TONES[operation]}>{operation}</Badge>
            </td>
            {[key, sourceKey].map((one, position) => (
              <td key={position}>
                <Value value={one ?? undefined} />
              </td>
            ))}
            <td>
              <Fields fields={fields} />
            </td>
          </>
        )}
      </Table>
      {changesLeftOut > 0 && <p className="muted">{count(changesLeftOut)} more are counted, but not listed.</p>}
    </Section>
  );
}

function Links({ plan: { links, linksLeftOut } }: { plan: Plan }): ReactNode {
  return (
    <Section title="Links">
      <Table label="Links" columns={['record', 'is linked to', 'reasons']} items={links} size={20}>
        {({ system, key, to, reasons }) => (
          <>
            <td>{`${system} ${key}`}</td>
            <td>{to && `${to.system} ${to.key}`}</td>
            <td className="text">{reasons}</td>
          </>
        )}
      </Table>
      {linksLeftOut > 0 && <p className="muted">{count(linksLeftOut)} more are counted, but not listed.</p>}
    </Section>
  );
}

export function PlanView({ plan }: { plan: Plan }): ReactNode {
  const { changes, newProblems, newProblemsLeftOut, paused = [] } = plan;
  const total = (name: 'created' | 'updated' | 'deleted'): number =>
    sum(Object.values(plan.endpoints), (counts) => counts[name]);
  const opened = newProblems.length + newProblemsLeftOut;
  return (
    <>
      <p className={`notice ${opened + total('deleted') > 0 ? 'warn' : 'info'}`} role="status">
        Deploying and syncing would create {counted(total('created'), 'record')}, update {count(total('updated'))} and
        delete {count(total('deleted'))}, and open {counted(opened, 'new problem')}.
        {paused.length > 0 && ` Paused, and so left out: ${paused.join(', ')}.`}
      </p>
      {opened > 0 && (
        <Section title="New problems">
          <Table label="New problems" columns={['kind', 'endpoint', 'key', 'problem']} items={newProblems} size={10}>
            {({ kind, endpoint, message, ...keys }) => (
              <>
                <td>
                  <KindBadge kind={kind} />
                </td>
                <td>{endpoint}</td>
                <td>
                  <ProblemKeys problem={keys} />
                </td>
                <td className="text">{inConsoleWords(message)}</td>
              </>
            )}
          </Table>
        </Section>
      )}
      {plan.links.length > 0 && <Links plan={plan} />}
      {changes.length > 0 && <Writes plan={plan} />}
      <Section title="Counts">
        <SummaryTable summary={plan} />
      </Section>
    </>
  );
}
