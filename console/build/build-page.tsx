import { useRef, type ReactNode } from 'react';
import { pageHref, useGo } from '../shell/address';
import { useCanEdit, useCanManageHubs, useHub } from '../shell/context';
import { ActionButton } from '../ui/action-button';
import { DialogButton } from '../ui/dialog';
import { Section } from '../ui/section';
import { Loaded } from '../ui/states';
import { announce } from '../ui/toast';
import { queries, useLoad } from '../ui/use-load';
import { DiscardDialog } from './discard-dialog';
import { Editor, type EditorHandle } from './editor';
import { EndpointDialog } from './endpoint-dialog';
import { MapDialog } from './map-dialog';
import { ChangedMeanwhile, OutdatedDraft } from './meanwhile';
import { Mistakes } from './mistakes';
import { ReviewPage } from './review-page';
import { AddSystem } from './system-dialog';
import { TemplateDialog } from './template-dialog';
import { TestsDialog } from './tests-dialog';
import { useDraft, type Draft } from './use-draft';

function Tools({ draft: { text, edit } }: { draft: Draft }): ReactNode {
  const tool = { text, onChange: edit };
  const isUnlimited = useCanManageHubs();
  return (
    <>
      {isUnlimited && <AddSystem {...tool} />}
      <DialogButton dialog={(close) => <EndpointDialog {...tool} onClose={close} />}>Add an endpoint</DialogButton>
      <DialogButton dialog={(close) => <TemplateDialog {...tool} onClose={close} />}>Add from a template</DialogButton>
      <DialogButton dialog={(close) => <MapDialog {...tool} onClose={close} />}>Map fields</DialogButton>
      {isUnlimited && <DialogButton dialog={(close) => <TestsDialog text={text} onClose={close} />}>Test</DialogButton>}
    </>
  );
}

function stateOf({ isBehind, isUnsaved }: Draft, hasDraft: boolean): string {
  if (isBehind) return 'Not saved: the hub has changed';
  return isUnsaved ? 'Unsaved edits' : hasDraft ? 'Saved as the draft' : 'As the live version';
}

function DraftEditor(): ReactNode {
  const { hub, detail } = useHub();
  const go = useGo();
  const draft = useDraft();
  const { text, isUnsaved, isBehind, check, edit, save } = draft;
  const editor = useRef<EditorHandle>(null);
  const hasChanges = isUnsaved || detail.hasDraft;
  const review = async (): Promise<void> => {
    const [mistake] = (isUnsaved ? await save() : detail.draft)?.mistakes ?? [];
    if (mistake) {
      if (mistake.file === undefined) editor.current?.jumpTo(mistake.line, mistake.column);
      throw new Error('The draft is saved, but its mistakes must be mended before a review.');
    }
    go(pageHref(hub, 'review'));
  };
  const saveDraft = async (): Promise<void> => {
    await save();
    announce('The draft is saved. Nothing that runs has changed.');
  };
  return (
    <>
      {isBehind && <ChangedMeanwhile draft={draft} />}
      {!isBehind && draft.base.basedOn < (detail.version ?? 0) && <OutdatedDraft draft={draft} />}
      <div className="row">
        <Tools draft={draft} />
        <button onClick={() => editor.current?.undo()}>Undo</button>
        <button onClick={() => editor.current?.redo()}>Redo</button>
        <span className="grow" />
        <div className="row">
          <span className="muted" role="status">
            {stateOf(draft, detail.hasDraft)}
          </span>
          <DialogButton disabled={!hasChanges} dialog={(close) => <DiscardDialog draft={draft} onClose={close} />}>
            Discard
          </DialogButton>
          <ActionButton disabled={!isUnsaved} action={saveDraft}>
            Save draft
          </ActionButton>
          <ActionButton className="primary" disabled={!hasChanges} action={review}>
            Review and deploy
          </ActionButton>
        </div>
      </div>
      <div className="workbench">
        <Editor ref={editor} text={text} mistakes={check.isOld ? undefined : check.data?.mistakes} onChange={edit} />
        <aside aria-busy={check.isOld}>
          <Section title="Mistakes">
            <Loaded load={check} waiting="Checking…">
              {({ mistakes }) => (
                <Mistakes mistakes={mistakes} jumpTo={(line, column) => editor.current?.jumpTo(line, column)} />
              )}
            </Loaded>
          </Section>
        </aside>
      </div>
    </>
  );
}

/** A hub file may hold a secret, so a read-only token gets only the names of what the draft changes. */
export function BuildPage(): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  // The editor starts from what the hub has at this moment, which an earlier page may not have seen yet.
  const fresh = useLoad(['opening', hub], () => queries.refetchQueries({ queryKey: ['hub', hub] }).then(() => true), {
    isJob: true,
  });
  return <Loaded load={fresh}>{() => (canEdit ? <DraftEditor /> : <ReviewPage />)}</Loaded>;
}
