import { useEffect, useState, type ReactNode } from 'react';
import { Navigate, Outlet, useLocation, useParams } from 'react-router';
import { get, hubPath } from '../api/client';
import { isNotFound, refusalField } from '../api/errors';
import type { HubDetail, HubStatus } from '../api/types';
import { followRenames, hubsWithUnsaved } from '../build/unsaved';
import { RenameHub } from '../hubs/rename-hub';
import { Badge } from '../ui/badge';
import { Loaded } from '../ui/states';
import { announce } from '../ui/toast';
import { useLoad } from '../ui/use-load';
import { pageHref } from './address';
import { FRESH_MS, HubContext, THROUGHPUT_MINUTES, useCanEdit, useCanManageHubs } from './context';
import { SyncBanner, SyncButton } from './sync';
import { Tabs } from './tabs';

async function detailOf(hub: string, signal: AbortSignal): Promise<HubDetail> {
  try {
    const detail = await get<HubDetail>(hubPath(hub), signal);
    followRenames(detail);
    return detail;
  } catch (error) {
    // Someone has discarded a hub that was never deployed. Edits to it can still be saved, which makes it again.
    if (!isNotFound(error) || refusalField(error, 'renamedTo') || !hubsWithUnsaved().includes(hub)) throw error;
    return { name: hub, version: null, revision: '0', hasDraft: false, formerNames: [], live: null, draft: null };
  }
}

function OpenHub({ hub }: { hub: string }): ReactNode {
  const { pathname, search } = useLocation();
  const [, , , page = '', ...rest] = pathname.split('/');
  const canEdit = useCanEdit();
  const canManageHubs = useCanManageHubs();
  const [sync, followSync] = useState<string>();

  const load = useLoad(['hub', hub], (signal) => detailOf(hub, signal), { everyMs: FRESH_MS });
  const version = load.data?.version ?? null;
  const status = useLoad(
    ['status', hub, version !== null],
    async (signal) =>
      version === null ? null : get<HubStatus>(hubPath(hub, 'status'), signal, { minutes: THROUGHPUT_MINUTES }),
    { everyMs: FRESH_MS },
  );

  const renamedTo = refusalField(load.error, 'renamedTo') as string | undefined;
  useEffect(() => {
    if (renamedTo !== undefined) announce(`The hub ${hub} is now called ${renamedTo}.`);
  }, [hub, renamedTo]);
  if (renamedTo !== undefined) return <Navigate to={[pageHref(renamedTo, page), ...rest].join('/') + search} replace />;

  return (
    <Loaded load={load}>
      {(detail) => (
        <HubContext value={{ hub, detail, status, followSync }}>
          <div className="row">
            <h1 className="text">{hub}</h1>
            <Badge>{version === null ? 'not deployed' : `version ${version}`}</Badge>
            {detail.live?.env !== undefined && <Badge>environment {detail.live.env}</Badge>}
            {detail.hasDraft && <Badge tone="info">has a draft</Badge>}
            <span className="grow" />
            <div className="row">
              {canManageHubs && <RenameHub hub={hub} />}
              {canEdit && detail.live && (
                <SyncButton full title="Sync, and read every record whatever its modified time says">
                  Read everything
                </SyncButton>
              )}
              {canEdit && detail.live && <SyncButton className="primary">Sync now</SyncButton>}
            </div>
          </div>
          <Tabs hub={hub} page={page} status={status.data} />
          {sync !== undefined && <SyncBanner key={sync} id={sync} />}
          <Outlet />
        </HubContext>
      )}
    </Loaded>
  );
}

/** A hub's heading and tabs, and the state that its pages share. */
export function HubFrame(): ReactNode {
  const { hub = '' } = useParams();
  return <OpenHub key={hub} hub={hub} />;
}
