import type { ReactNode } from 'react';
import { get, hubPath } from '../api/client';
import type { HubDetail, VersionDetail } from '../api/types';
import { useHub } from '../shell/context';
import { Ago } from '../ui/time';
import { announce } from '../ui/toast';
import { useLoad } from '../ui/use-load';
import { mergeTexts } from './merge-text';
import { TextDiff } from './text-diff';
import { withLineFeeds } from './unsaved';
import type { Draft } from './use-draft';

/** Tells an editor what other people have done to the hub, and lets them take it in. */

export function LastChange({ detail: { draft, live, version } }: { detail: HubDetail }): ReactNode {
  if (!draft && !live) return 'The hub was discarded.';
  return draft ? (
    <>
      Its draft was saved by {draft.by ?? 'someone'} <Ago at={draft.at} />.
    </>
  ) : (
    <>
      It has no draft. Version {version} was deployed by {live?.by} <Ago at={live?.at} />.
    </>
  );
}

function merged(base: string, mine: string, theirs: string): string {
  const { text, hasClashes } = mergeTexts(base, mine, theirs);
  announce(
    hasClashes
      ? 'Both changed the same lines. Choose between the lines that are marked with <<<<<<<, and remove the marks.'
      : 'The text now has both changes. It is not saved yet.',
  );
  return text;
}

export function ChangedMeanwhile({ draft: { text, base, stored, catchUp } }: { draft: Draft }): ReactNode {
  const { detail } = useHub();
  return (
    <section className="notice warn stack tight" aria-label="Changed meanwhile">
      <p role="alert">
        <strong>Someone else has changed this hub, so the text below is not what it has.</strong>{' '}
        <LastChange detail={detail} />
      </p>
      <TextDiff label="Their changes" before={base.text} after={stored.text} />
      <div className="row">
        {text !== base.text && (
          <button className="primary" onClick={() => catchUp(merged(base.text, text, stored.text))}>
            Merge with my edits
          </button>
        )}
        <button onClick={() => catchUp(stored.text)}>Take theirs</button>
        <button onClick={() => catchUp(text)}>Keep mine, without their changes</button>
      </div>
    </section>
  );
}

export const outdatedText = (basedOn: number, version: number): string =>
  `The draft was begun before version ${basedOn + 1}, and version ${version} is live now. ` +
  'Deploying the draft takes back what has changed since.';

/** For a draft that a deploy or a rollback has overtaken. */
export function OutdatedDraft({ draft: { text, base, catchUp } }: { draft: Draft }): ReactNode {
  const { hub, detail } = useHub();
  const { basedOn } = base;
  const version = detail.version ?? 0;
  const live = withLineFeeds(detail.live?.text ?? '');
  const { data: origin } = useLoad(['origin', hub, basedOn], async (signal) =>
    basedOn === 0 ? '' : withLineFeeds((await get<VersionDetail>(hubPath(hub, 'versions', basedOn), signal)).text),
  );
  return (
    <section className="notice warn stack tight" aria-label="An old draft">
      <p>{outdatedText(basedOn, version)}</p>
      {origin !== undefined && (
        <>
          <TextDiff label="Changes since" before={origin} after={live} />
          <div className="row">
            <button onClick={() => catchUp(merged(origin, text, live), version)}>Merge them into the draft</button>
            <button onClick={() => catchUp(text, version)}>Keep the draft as it is</button>
          </div>
        </>
      )}
    </section>
  );
}
