import { useState } from 'react';
import { call, hubPath, post } from '../api/client';
import type { DiscardedDraft, SavedDraft, Validation } from '../api/types';
import { pauseInTyping } from '../api/typing';
import { useHub } from '../shell/context';
import { clearError } from '../ui/toast';
import { refresh, useLoad, type Load } from '../ui/use-load';
import { mergeTexts } from './merge-text';
import { keepUnsaved, storedOf, unsavedEdits, type Edits, type Stored } from './unsaved';

export interface Draft extends Edits {
  /** What the hub has now. `base` is what it had when the edits began. */
  stored: Stored;
  isUnsaved: boolean;
  /** Someone else has changed the text since `base`, so a save would be refused. */
  isBehind: boolean;
  /** The revision that a save or a discard names. */
  revision: string;
  check: Load<Validation>;
  edit: (text: string) => void;
  /** Replaces the text, and makes what is stored now its base. */
  catchUp: (text: string, basedOn?: number) => void;
  save: () => Promise<SavedDraft>;
  discard: (revision: string) => Promise<DiscardedDraft | undefined>;
}

/** The text being edited. It starts as the draft, or else as the live version, and never changes unasked. */
export function useDraft(): Draft {
  const { hub, detail } = useHub();
  const stored = storedOf(detail);
  const [edits, setEdits] = useState<Edits>(() => unsavedEdits(hub) ?? { text: stored.text, base: stored });
  const [isWriting, setWriting] = useState(false);
  const change = (next: (old: Edits) => Edits): void =>
    setEdits((old) => {
      keepUnsaved(hub, next(old));
      return next(old);
    });

  const { text } = edits;
  const isBehind = stored.text !== edits.base.text && stored.text !== text;
  const base = isBehind ? edits.base : { ...stored, basedOn: Math.max(stored.basedOn, edits.base.basedOn) };
  const check = useLoad(
    ['validation', hub, text],
    async (signal) => {
      if (text !== base.text) await pauseInTyping();
      return post<Validation>('validations', { hub, text }, signal);
    },
    { keepsOld: true },
  );

  /** Whether it works or is refused, the page then shows what the hub has. */
  async function write<Answer>(request: () => Promise<Answer>): Promise<Answer> {
    setWriting(true);
    try {
      return await request();
    } finally {
      await refresh();
      setWriting(false);
    }
  }

  return {
    text,
    base,
    stored,
    revision: base.revision,
    isUnsaved: text !== stored.text || base.basedOn > stored.basedOn,
    isBehind: isBehind && !isWriting,
    check,
    edit(next) {
      clearError();
      // A slow form can finish after it was closed, and must not take back what has been typed since.
      change((old) =>
        old.text === text ? { text: next, base } : { ...old, text: mergeTexts(text, old.text, next).text },
      );
    },
    catchUp(next, basedOn = stored.basedOn) {
      clearError();
      change(() => ({ text: next, base: { ...stored, basedOn } }));
    },
    save: () =>
      write(async () => {
        const body = { text, revision: base.revision, basedOn: base.basedOn };
        const saved = await call<SavedDraft>('PUT', hubPath(hub, 'draft'), { body });
        if (unsavedEdits(hub)?.text === text) keepUnsaved(hub, undefined);
        change((old) => ({ ...old, base: { ...body, revision: saved.revision } }));
        return saved;
      }),
    discard: (revision) =>
      write(async () => {
        const path = hubPath(hub, 'draft');
        const answer = detail.hasDraft
          ? await call<DiscardedDraft>('DELETE', path, { query: { revision } })
          : undefined;
        const live = storedOf({ ...detail, draft: null, revision: String(detail.version ?? 0) });
        keepUnsaved(hub, undefined);
        change(() => ({ text: live.text, base: live }));
        return answer;
      }),
  };
}
