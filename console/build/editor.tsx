import type { CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { historyField, isolateHistory, redo, undo } from '@codemirror/commands';
import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { EditorState, Transaction, type ChangeSpec, type Text } from '@codemirror/state';
import { EditorView } from '@codemirror/view';
import {
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type ReactNode,
  type Ref,
} from 'react';
import { flushSync } from 'react-dom';
import { get } from '../api/client';
import type { Validation } from '../api/types';
import { useHub } from '../shell/context';
import { useLoad } from '../ui/use-load';
import { completionsAt, type Schema } from './completions';
import { editorSetup } from './editor-setup';

export interface EditorHandle {
  jumpTo: (line: number, column: number) => void;
  undo: () => void;
  redo: () => void;
}

interface Props {
  text: string;
  /** Left out while they are not known for this text. */
  mistakes: Validation['mistakes'] | undefined;
  onChange: (text: string) => void;
  ref: Ref<EditorHandle>;
}

const FIELDS = { history: historyField };

/** Each hub's editor as it was left, so that undo still works after a look at another page. */
const savedStates = new Map<string, { doc: string }>();

function offsetOf(doc: Text, line: number, column: number): number {
  const { from, to } = doc.line(Math.min(line, doc.lines));
  return Math.min(from + column - 1, to);
}

function diagnosticOf(doc: Text, { line, column, message }: Validation['mistakes'][number]): Diagnostic {
  const from = offsetOf(doc, line, column);
  const word = /^[^\s,:\]}]*/.exec(doc.sliceString(from, doc.lineAt(from).to))?.[0] ?? '';
  return { from, to: from + word.length, severity: 'error', message };
}

/** Replaces only the part that differs, which is where the cursor then goes. */
function changeBetween(old: string, next: string): ChangeSpec & { from: number } {
  const most = Math.min(old.length, next.length);
  let [from, tail] = [0, 0];
  while (from < most && old[from] === next[from]) from += 1;
  while (from + tail < most && old.at(-1 - tail) === next.at(-1 - tail)) tail += 1;
  return { from, to: old.length - tail, insert: next.slice(from, next.length - tail) };
}

export function Editor({ text, mistakes, onChange, ref }: Props): ReactNode {
  const { hub } = useHub();
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const schema = useLoad(['schema'], (signal) => get<Schema>('schema', signal), { isJob: true }).data;

  const complete = useEffectEvent(({ state, pos, explicit }: CompletionContext): CompletionResult | null => {
    const found = completionsAt(schema ?? {}, state.doc.toString(), pos);
    return explicit || found.from < pos ? { ...found, validFor: /^[\w-]*$/ } : null;
  });
  // The text must be current before the next keystroke, or the effect below would put the old text back.
  const report = useEffectEvent((next: string) => flushSync(() => onChange(next)));
  const startState = useEffectEvent((): EditorState => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((one) => one.annotation(Transaction.remote))) report(state.doc.toString());
    });
    const extensions = [editorSetup((context) => complete(context)), listener];
    const saved = savedStates.get(hub);
    return saved?.doc === text
      ? EditorState.fromJSON(saved, { extensions }, FIELDS)
      : EditorState.create({ doc: text, extensions });
  });

  useLayoutEffect(() => {
    if (!host.current) return;
    // In a shadow root CodeMirror adds its styles through the CSSOM, which the content security policy allows.
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const editor = (view.current = new EditorView({ state: startState(), root, parent: root }));
    return () => {
      savedStates.set(hub, editor.state.toJSON(FIELDS) as { doc: string });
      editor.destroy();
    };
  }, [hub]);

  // What a form or a merge writes is one step in the editor's history.
  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? text;
    if (shown === text) return;
    const changes = changeBetween(shown, text);
    const annotations = [isolateHistory.of('full'), Transaction.remote.of(true)];
    view.current?.dispatch({ changes, annotations, selection: { anchor: changes.from }, scrollIntoView: true });
  }, [text]);

  useEffect(() => {
    if (!view.current || !mistakes) return;
    const { state } = view.current;
    const own = mistakes.filter(({ file }) => file === undefined);
    view.current.dispatch(
      setDiagnostics(
        state,
        own.map((mistake) => diagnosticOf(state.doc, mistake)),
      ),
    );
  }, [mistakes]);

  useImperativeHandle(ref, () => ({
    jumpTo(line, column) {
      if (!view.current) return;
      const anchor = offsetOf(view.current.state.doc, line, column);
      view.current.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: 'center' }) });
      view.current.focus();
    },
    undo: () => view.current && undo(view.current),
    redo: () => view.current && redo(view.current),
  }));

  return <div className="editor" ref={host} />;
}
