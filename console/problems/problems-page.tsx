import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { get, hubPath } from '../api/client';
import type { Problem } from '../api/types';
import { pageHref, useGo, useQueryParams } from '../shell/address';
import { useHub } from '../shell/context';
import { inConsoleWords } from '../ui/console-words';
import { Choice, Field } from '../ui/fields';
import { count, counted } from '../ui/format';
import { Paged } from '../ui/paged';
import { Empty, Loaded } from '../ui/states';
import { useLoad } from '../ui/use-load';
import { Answers } from './answers';
import { groupByCause, type Cause } from './causes';
import { KindBadge, KINDS } from './kinds';
import { ProblemTable } from './problem-table';

const MOST_LOADED = 20_000;
/** Up to this many causes are shown open. */
const FEW_CAUSES = 3;

function CauseCard({ cause, startsOpen }: { cause: Cause; startsOpen: boolean }): ReactNode {
  const { hub } = useHub();
  const [isOpen, setOpen] = useState(startsOpen);
  const { kind, endpoint, title, problems } = cause;
  return (
    <section className="card stack tight" aria-label={`${kind} at ${endpoint}`}>
      <div className="row">
        <button className="disclosure grow" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <strong>{count(problems.length)}</strong> <KindBadge kind={kind} /> <strong>{endpoint}</strong>
          <span className="grow">{inConsoleWords(title).split('\n')[0]}</span>
        </button>
        {(problems.length > 1 || !isOpen) && <Answers problems={problems} />}
      </div>
      {isOpen && (
        <>
          <p className="muted">
            {KINDS[kind].advice}{' '}
            {kind === 'held' && <Link to={pageHref(hub, 'held')}>See the records before and after.</Link>}
            {kind === 'ambiguous' && problems[0]?.entity === undefined && (
              <Link to={pageHref(hub, 'duplicates')}>Compare them side by side.</Link>
            )}
          </p>
          <ProblemTable problems={problems} />
        </>
      )}
    </section>
  );
}

function Causes({ problems, text }: { problems: Problem[]; text: string }): ReactNode {
  const causes = useMemo(() => {
    const wanted = text.trim().toLowerCase();
    return groupByCause(
      problems.filter(({ key, target, message }) =>
        `${key ?? ''} ${target?.key ?? ''} ${message}`.toLowerCase().includes(wanted),
      ),
    );
  }, [problems, text]);
  if (causes.length === 0) return <Empty title="No problem has that text" />;
  return (
    <Paged items={causes} size={20}>
      {(page) =>
        page.map((cause) => <CauseCard key={cause.id} cause={cause} startsOpen={causes.length <= FEW_CAUSES} />)
      }
    </Paged>
  );
}

export function ProblemsPage(): ReactNode {
  const { hub, detail, status } = useHub();
  const query = useQueryParams();
  const go = useGo();
  const [text, setText] = useState('');
  const settledText = useDeferredValue(text);
  const filter = {
    kind: query.get('kind') ?? undefined,
    endpoint: query.get('endpoint') ?? undefined,
    dismissed: query.has('dismissed') ? 'true' : undefined,
  };
  const load = useLoad(
    ['problems', hub, filter],
    (signal) => get<Problem[]>(hubPath(hub, 'problems'), signal, { ...filter, limit: MOST_LOADED }),
    { everyMs: (status.data?.problems ?? 0) > 1000 ? 60_000 : 10_000 },
  );
  const narrow = (name: string) => (value: string) =>
    go(pageHref(hub, 'problems', { ...filter, [name]: value || undefined }));
  const endpoints = detail.live?.description.endpoints.map(({ name }) => name) ?? [];
  const isNarrowed = (filter.kind ?? filter.endpoint) !== undefined;
  const dismissed = status.data?.dismissed ?? 0;
  const state = filter.dismissed ? 'dismissed' : 'open';
  return (
    <>
      <div className="row bottom">
        <Choice
          label="Kind"
          value={filter.kind ?? ''}
          options={Object.keys(KINDS)}
          other="All"
          onChange={narrow('kind')}
        />
        <Choice
          label="Endpoint"
          value={filter.endpoint ?? ''}
          options={endpoints}
          other="All"
          onChange={narrow('endpoint')}
        />
        <Field label="Key or message" type="search" value={text} onChange={(event) => setText(event.target.value)} />
        <span className="grow" />
        {filter.dismissed ? (
          <Link to={pageHref(hub, 'problems')}>Open problems</Link>
        ) : (
          dismissed > 0 && (
            <Link to={pageHref(hub, 'problems', { dismissed: 'true' })}>Dismissed ({count(dismissed)})</Link>
          )
        )}
        <Link to={pageHref(hub, 'lost')}>Lost values</Link>
      </div>
      <Loaded load={load}>
        {(problems) =>
          problems.length === 0 ? (
            <Empty title={isNarrowed ? `No such problems are ${state}` : `No ${state} problems`}>
              Whatever needs a person shows here, and closes by itself when its cause is gone.
              {state === 'open' && dismissed > 0 && ` ${counted(dismissed, 'problem is', 'problems are')} dismissed.`}
            </Empty>
          ) : (
            <div className="stack tight">
              {problems.length === MOST_LOADED && (
                <p className="notice warn">
                  These are the first {counted(MOST_LOADED, 'problem')}. Choose a kind or an endpoint to see others.
                </p>
              )}
              <Causes problems={problems} text={settledText} />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
