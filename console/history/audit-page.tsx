import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { get } from '../api/client';
import type { AuditEntry } from '../api/types';
import { EntityLink } from '../entities/entity-link';
import { pageHref, useQueryParams } from '../shell/address';
import { useHub } from '../shell/context';
import { inConsoleWords } from '../ui/console-words';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Time } from '../ui/time';
import { useLoad } from '../ui/use-load';

const PAGE = 50;

/** An entity's id, alone or as the start of a problem's id; or an undo's run. */
const NAMED = /((?:entity )?(?<![\w:-])[0-9a-f]{24}(?:-[0-9a-f]{6})?\b|run \S+(?=,))/;

/** The log holds no key or value of a record, so the names are looked up as it is shown. */
function Detail({ text }: { text: string }): ReactNode {
  const { hub } = useHub();
  return inConsoleWords(text)
    .split(NAMED)
    .map((part, position) => {
      if (position % 2 === 0) return part;
      if (!part.startsWith('run '))
        return <EntityLink key={position} id={/[0-9a-f]{24}/.exec(part)?.[0] ?? ''} withModel />;
      return (
        <Link key={position} to={pageHref(hub, 'changes', { run: part.slice('run '.length) })}>
          its changes
        </Link>
      );
    });
}

export function AuditPage(): ReactNode {
  const { hub } = useHub();
  const before = useQueryParams().get('before') ?? undefined;
  const load = useLoad(['audit', hub, before], (signal) =>
    get<AuditEntry[]>('audit', signal, { hub, before, limit: PAGE }),
  );
  return (
    <Loaded load={load}>
      {(entries) => (
        <>
          {entries.length === 0 ? (
            <Empty title="No entries">Each change that an admin makes through the API is entered here.</Empty>
          ) : (
            <Table label="Audit trail" columns={['when', 'who', 'what', 'detail']} items={entries} size={PAGE}>
              {({ at, by, action, detail }) => (
                <>
                  <td>
                    <Time at={at} />
                  </td>
                  <td>{by}</td>
                  <td>{action}</td>
                  <td className="text">{detail !== null && <Detail text={detail} />}</td>
                </>
              )}
            </Table>
          )}
          <div className="row end">
            {before !== undefined && <Link to={pageHref(hub, 'audit')}>Newest</Link>}
            {entries.length === PAGE && <Link to={pageHref(hub, 'audit', { before: entries.at(-1)?.id })}>Older</Link>}
          </div>
        </>
      )}
    </Loaded>
  );
}
