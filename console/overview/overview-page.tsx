import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { get, hubPath } from '../api/client';
import type { HubStatus, VersionEntry } from '../api/types';
import { pageHref } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { count, sum } from '../ui/format';
import { Section } from '../ui/section';
import { Empty, Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { useLoad } from '../ui/use-load';
import { Captures } from './captures';
import { CheckConnections } from './check-connections';
import { backlogOf, lagText } from './endpoint-state';
import { EndpointTable } from './endpoint-table';
import { PauseButton } from './pause-button';
import { Picture } from './picture';
import { Throughput } from './throughput';

function Figures({ status: { hub, endpoints, problems, dismissed, throughput } }: { status: HubStatus }): ReactNode {
  return (
    <div className="figures">
      <Link className={problems > 0 ? 'card bad' : 'card'} to={pageHref(hub, 'problems')}>
        Open problems <strong>{count(problems)}</strong>
        {dismissed > 0 && <small>and {count(dismissed)} dismissed</small>}
      </Link>
      <div className="card">
        Backlog <strong>{count(sum(endpoints, backlogOf))}</strong>
      </div>
      <div className="card">
        Longest lag <strong>{lagText(endpoints)}</strong>
      </div>
      <Throughput samples={throughput} />
    </div>
  );
}

function TotalsNote(): ReactNode {
  const { hub } = useHub();
  const first = useLoad(['versions', hub], (signal) => get<VersionEntry[]>(hubPath(hub, 'versions'), signal)).data?.[0];
  return (
    first && (
      <small>
        Read and written are totals since the hub was first deployed, on <Time at={first.at} />, or since the endpoint
        was added.
      </small>
    )
  );
}

export function OverviewPage(): ReactNode {
  const { hub, detail, status: load } = useHub();
  const canEdit = useCanEdit();
  return (
    <Loaded load={load}>
      {(status) => {
        if (!status || !detail.live) return null;
        const { endpoints } = status;
        if (endpoints.length === 0) {
          return (
            <Empty title="This hub has no endpoints">
              <Link to={pageHref(hub, 'build')}>Add one to its draft.</Link>
            </Empty>
          );
        }
        const actions = canEdit && (
          <>
            <CheckConnections />
            {endpoints.some(({ paused }) => !paused) && <PauseButton isPaused={false} />}
            {endpoints.some(({ paused }) => paused) && <PauseButton isPaused />}
          </>
        );
        return (
          <>
            <Figures status={status} />
            <Picture key={detail.version} description={detail.live.description} endpoints={endpoints} />
            <Section title="Endpoints" actions={actions}>
              <EndpointTable endpoints={endpoints} />
              <TotalsNote />
            </Section>
            <Captures captures={status.captures} />
          </>
        );
      }}
    </Loaded>
  );
}
