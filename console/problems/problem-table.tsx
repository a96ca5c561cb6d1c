import type { ReactNode } from 'react';
import type { Problem } from '../api/types';
import { Message } from '../entities/message';
import { PropertyValue } from '../entities/property-value';
import { entityHref } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { Table } from '../ui/table';
import { Ago } from '../ui/time';
import { Answers } from './answers';
import { KindBadge } from './kinds';
import { ProblemKeys } from './problem-keys';

function Sides({ model, conflict }: { model?: string; conflict: NonNullable<Problem['conflict']> }): ReactNode {
  return (
    <dl className="sides">
      {conflict.sides.map(({ system, value }, position) => (
        <div key={position}>
          <dt>
            {conflict.property} in {system}
          </dt>
          <dd>
            <PropertyValue model={model} name={conflict.property} value={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** `isMixed`: the problems have different causes, so each row names its kind and endpoint. */
export function ProblemTable({ problems, isMixed }: { problems: Problem[]; isMixed?: boolean }): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  const columns = [...(isMixed ? ['kind', 'endpoint'] : []), 'key', 'problem', 'since', ...(canEdit ? ['answer'] : [])];
  return (
    <Table label="Problems" columns={columns} items={problems} size={10} keyOf={({ id }) => id}>
      {(problem) => {
        const { kind, endpoint, entity, model, message, conflict, since } = problem;
        return (
          <>
            {isMixed && (
              <>
                <td>
                  <KindBadge kind={kind} />
                </td>
                <td>{endpoint}</td>
              </>
            )}
            <td>
              <ProblemKeys problem={problem} href={entity && entityHref(hub, entity)} />
            </td>
            <td className="text">
              {conflict ? <Sides model={model} conflict={conflict} /> : <Message text={message} />}
            </td>
            <td>
              <Ago at={since} />
            </td>
            {canEdit && (
              <td className="actions">
                <Answers problems={[problem]} />
              </td>
            )}
          </>
        );
      }}
    </Table>
  );
}
