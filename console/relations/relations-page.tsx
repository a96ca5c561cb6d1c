import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Query } from '../api/client';
import { pageHref, useGo, useQueryParams } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { Choice, SearchForm } from '../ui/fields';
import { Empty, Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { useLoad } from '../ui/use-load';
import { Value } from '../ui/value';
import { Download, RemoveLink, Upload } from './actions';
import { firstRows, MOST_FOUND, MOST_ROWS, rowsMatching, type RecordLink, type Scope } from './rows';

function LinkTable({ scope, rows }: { scope: Scope; rows: RecordLink[][] }): ReactNode {
  const canEdit = useCanEdit();
  const systems = [...new Set(rows.flat().map(({ system }) => system))];
  return (
    <Table label="Links" columns={systems} items={rows} size={25}>
      {(links) =>
        systems.map((system) => (
          <td key={system}>
            {links
              .filter((link) => link.system === system)
              .map((link) => (
                <div key={JSON.stringify(link)} className="row">
                  {link.keySpace && <small>{link.keySpace}</small>}
                  <Link to={pageHref(scope.hub, 'find', { text: link.key, model: scope.model })}>
                    <Value value={link.key} />
                  </Link>
                  {canEdit && <RemoveLink scope={scope} link={link} />}
                </div>
              ))}
          </td>
        ))
      }
    </Table>
  );
}

function Links({ scope, text }: { scope: Scope; text: string }): ReactNode {
  const load = useLoad(['links', scope, text], (signal) =>
    text ? rowsMatching(scope, text, signal) : firstRows(scope, signal),
  );
  return (
    <Loaded load={load}>
      {(rows) =>
        rows.length === 0 ? (
          <Empty title={text ? 'No links match' : 'No links yet'}>
            A link ties an entity to its record in one system. Syncs make links, and so does an upload.
          </Empty>
        ) : (
          <div className="stack tight">
            <LinkTable scope={scope} rows={rows} />
            {rows.length === (text ? MOST_FOUND : MOST_ROWS) && (
              <p className="muted">These are the first {rows.length}. Search by key, or download them all.</p>
            )}
          </div>
        )
      }
    </Loaded>
  );
}

export function RelationsPage(): ReactNode {
  const { hub, detail } = useHub();
  const canEdit = useCanEdit();
  const query = useQueryParams();
  const go = useGo();
  const { models = [], endpoints = [] } = detail.live?.description ?? {};
  const model = query.get('model') ?? models[0]?.name;
  if (model === undefined) return <Empty title="This hub has no models" />;
  const types = [...new Set(endpoints.filter((one) => one.model === model).map((one) => one.transactionType))];
  const transactionType = query.get('transactionType') ?? types[0];
  const text = query.get('text') ?? '';
  const scope = { hub, model, transactionType };
  const show = (change: Query): void => go(pageHref(hub, 'relations', { model, transactionType, text, ...change }));
  return (
    <>
      <div className="row bottom">
        <Choice
          label="Model"
          value={model}
          options={models.map(({ name }) => name)}
          onChange={(name) => show({ model: name, transactionType: undefined })}
        />
        {types.length > 1 && (
          <Choice
            label="Transaction type"
            value={transactionType ?? ''}
            options={types}
            onChange={(type) => show({ transactionType: type })}
          />
        )}
        <SearchForm label="Key or text" text={text} onSearch={(next) => show({ text: next })} />
        <Download scope={scope} />
        {canEdit && <Upload scope={scope} />}
      </div>
      <Links scope={scope} text={text} />
    </>
  );
}
