import { useEffect, useId, useLayoutEffect, useRef, type ReactNode } from 'react';
import { NavigationType, useBlocker } from 'react-router';

interface QuestionProps {
  onKeep: () => void;
  onDiscard: () => void;
}

/** It takes the focus, and gives it back to the field that had it. */
function Question({ onKeep, onDiscard }: QuestionProps): ReactNode {
  const textId = useId();
  const keep = useRef<HTMLButtonElement>(null);
  const field = useRef<Element>(null);
  useLayoutEffect(() => {
    field.current = document.activeElement;
    keep.current?.focus();
  }, []);
  const keepEditing = (): void => {
    if (field.current instanceof HTMLElement) field.current.focus();
    onKeep();
  };
  return (
    <div className="notice warn row end" role="alertdialog" aria-labelledby={textId}>
      <span id={textId} className="grow">
        Discard what you have entered?
      </span>
      <div className="row">
        <button ref={keep} type="button" onClick={keepEditing}>
          Keep editing
        </button>
        <button type="button" className="danger" onClick={onDiscard}>
          Discard
        </button>
      </div>
    </div>
  );
}

/** While this is rendered, a link, Back and a reload ask first too. A redirect is not the person's doing, and passes. */
export function DiscardQuestion({ isAsked, onKeep, onDiscard }: QuestionProps & { isAsked: boolean }): ReactNode {
  const leaving = useBlocker(({ historyAction }) => historyAction !== NavigationType.Replace);
  useEffect(() => {
    const ask = (event: Event): void => event.preventDefault();
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, []);
  if (!isAsked && leaving.state !== 'blocked') return null;
  return (
    <Question
      onKeep={() => {
        leaving.reset?.();
        onKeep();
      }}
      onDiscard={() => {
        leaving.proceed?.();
        onDiscard();
      }}
    />
  );
}
