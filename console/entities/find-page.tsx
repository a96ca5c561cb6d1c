import { useState, type ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { EntitySummary } from '../api/types';
import { problemsWithKeys } from '../problems/by-key';
import { ProblemTable } from '../problems/problem-table';
import { pageHref, useGo, useQueryParams } from '../shell/address';
import { FRESH_MS, useHub } from '../shell/context';
import { Choice, SearchForm } from '../ui/fields';
import { Section } from '../ui/section';
import { Empty, Failure, Loaded } from '../ui/states';
import { useLoad } from '../ui/use-load';
import { FoundTable } from './found-table';

const LIMIT = 50;

/** A whole key is found through an index. Only where there is none, or on request, are all values searched. */
function Results({ text, model }: { text: string; model: string | undefined }): ReactNode {
  const { hub } = useHub();
  const [wantsAll, setWantsAll] = useState(false);
  const found = useLoad(['found', hub, text, model, wantsAll], async (signal) => {
    const search = (keysOnly: boolean): Promise<EntitySummary[]> =>
      get(hubPath(hub, 'search'), signal, { text, model, keysOnly, limit: LIMIT });
    const byKey = wantsAll ? [] : await search(true);
    return byKey.length > 0 ? { entities: byKey, isByKey: true } : { entities: await search(false), isByKey: false };
  });
  const open = useLoad(['problems of', hub, [text]], (signal) => problemsWithKeys(hub, [text], signal), {
    everyMs: FRESH_MS,
  });
  const problems = open.data?.filter((problem) => model === undefined || problem.model === model) ?? [];
  const widen = found.data?.isByKey && <button onClick={() => setWantsAll(true)}>Search all values too</button>;
  return (
    <>
      <Section title={found.data?.isByKey ? 'Entities with this key' : 'Entities'} actions={widen}>
        <Loaded load={found} waiting="Searching…">
          {({ entities }) =>
            entities.length === 0 ? (
              <Empty title="No entity has this key or text">
                {problems.length > 0
                  ? 'A record with this key has a problem, shown below.'
                  : 'If the record is new, sync and look again. A publisher’s filter may also leave it out.'}
              </Empty>
            ) : (
              <>
                <FoundTable entities={entities} />
                {entities.length === LIMIT && (
                  <p className="muted">These are the first {LIMIT}. Give more of the text.</p>
                )}
              </>
            )
          }
        </Loaded>
      </Section>
      {open.error && <Failure error={open.error} retry={open.reload} />}
      {problems.length > 0 && (
        <Section title="Problems with this key">
          <ProblemTable problems={problems} isMixed />
        </Section>
      )}
    </>
  );
}

export function FindPage(): ReactNode {
  const { hub, detail } = useHub();
  const query = useQueryParams();
  const go = useGo();
  const text = query.get('text') ?? '';
  const model = query.get('model') ?? undefined;
  const models = detail.live?.description.models.map(({ name }) => name) ?? [];
  return (
    <>
      <div className="row bottom">
        <Choice
          label="Model"
          value={model ?? ''}
          options={models}
          other="All"
          onChange={(name) => go(pageHref(hub, 'find', { text, model: name || undefined }))}
        />
        <SearchForm
          label="Key or text"
          text={text}
          onSearch={(next) => go(pageHref(hub, 'find', { text: next, model }))}
        />
      </div>
      {text === '' ? (
        <Empty title="Where is a record, and why?">Give its key in any system, or any text in its values.</Empty>
      ) : (
        <Results key={text} text={text} model={model} />
      )}
    </>
  );
}
