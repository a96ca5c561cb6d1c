import { useState, type ComponentProps, type ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import { Outage } from '../api/errors';
import { poll, startJob } from '../api/jobs';
import type { Summary, SyncStatus } from '../api/types';
import { ActionButton } from '../ui/action-button';
import { inConsoleWords } from '../ui/console-words';
import { DialogButton, InfoDialog } from '../ui/dialog';
import { count, counted, sum } from '../ui/format';
import { refresh, useLoad } from '../ui/use-load';
import { useHub } from './context';
import { SummaryTable } from './summary-table';

export function SyncButton({
  endpoint,
  full,
  ...rest
}: { endpoint?: string; full?: boolean } & ComponentProps<'button'>): ReactNode {
  const { hub, followSync } = useHub();
  const endpoints = endpoint === undefined ? [] : [endpoint];
  return (
    <ActionButton
      action={async () => followSync(await startJob(hubPath(hub, 'syncs'), { endpoints, full }))}
      {...rest}
    />
  );
}

const isClean = ({ problems, dismissed = 0, paused = [] }: Summary): boolean =>
  problems + dismissed + paused.length === 0;

function outcomeOf({ endpoints, problems, dismissed = 0, paused = [] }: Summary): string {
  const counts = Object.values(endpoints);
  const read = sum(counts, (one) => one.read);
  const written = sum(counts, ({ created, updated, deleted }) => created + updated + deleted);
  const hidden = dismissed > 0 ? `, ${count(dismissed)} dismissed` : '';
  const pause = paused.length === counts.length ? ' The hub is paused.' : ` Paused: ${paused.join(', ')}.`;
  const outcome = `Sync done: ${count(read)} read, ${count(written)} written, ${counted(problems, 'open problem')}${hidden}.`;
  return paused.length > 0 ? outcome + pause : outcome;
}

/** The sync goes on while the API is away. */
function waitOutOutage(error: unknown): null {
  if (error instanceof Outage) return null;
  throw error;
}

/** Once hidden, it still follows the sync, so that the page is loaded again when the sync ends. */
export function SyncBanner({ id }: { id: string }): ReactNode {
  const { hub } = useHub();
  const [isHidden, setHidden] = useState(false);
  const [progress, setProgress] = useState<SyncStatus['progress']>();
  const load = useLoad(
    ['sync', hub, id],
    async (signal) => {
      const done = await poll(async () => {
        const status = await get<SyncStatus>(hubPath(hub, 'syncs', id), signal, { progress: true }).catch(
          waitOutOutage,
        );
        if (!status) return null;
        setProgress(status.progress);
        return status.summary;
      });
      void refresh();
      return done;
    },
    { isJob: true },
  );
  if (isHidden) return null;
  const { data: summary, error } = load;
  const soFar =
    progress && `${count(progress.read)} read, ${count(progress.written)} written, ${count(progress.due)} due`;
  return (
    <div className={`notice row ${error ? 'bad' : summary ? (isClean(summary) ? 'good' : 'warn') : 'info'}`}>
      <span className="grow" role="status">
        {error ? inConsoleWords(error.message) : summary ? outcomeOf(summary) : `Syncing… ${soFar ?? ''}`}
      </span>
      {summary && (
        <DialogButton
          dialog={(close) => (
            <InfoDialog title="The sync's counts" onClose={close}>
              <SummaryTable summary={summary} />
            </InfoDialog>
          )}
        >
          Counts
        </DialogButton>
      )}
      <button onClick={() => setHidden(true)}>Hide</button>
    </div>
  );
}
