import {
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type ComponentProps,
  type ReactNode,
  type SyntheticEvent,
} from 'react';
import { DiscardQuestion } from './discard-question';
import { Failure } from './states';
import { announce, announceError, clearError } from './toast';

interface DialogProps {
  title: string;
  onClose: () => void;
  isWide?: boolean;
  children: ReactNode;
}

/**
 * Open for as long as it is rendered, so Escape only calls `onClose`. The browser traps the focus, and gives it back
 * on closing.
 */
function Dialog({ title, onClose, isWide, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const focused = useRef<Element>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  const dismiss = (event: SyntheticEvent): void => {
    // A file field sends the same event when its picker is cancelled.
    if (event.target !== ref.current) return;
    event.preventDefault();
    focused.current = document.activeElement;
    onClose();
  };
  // A browser lets a page refuse only one Escape in a row, and closes the dialog at the next.
  const reopen = (): void => {
    ref.current?.showModal();
    if (focused.current instanceof HTMLElement) focused.current.focus();
  };
  return (
    <dialog
      ref={ref}
      className={isWide ? 'wide' : undefined}
      aria-labelledby={titleId}
      onCancel={dismiss}
      onClose={reopen}
    >
      <h2 id={titleId}>{title}</h2>
      {children}
    </dialog>
  );
}

export function InfoDialog({ children, ...dialog }: DialogProps): ReactNode {
  return (
    <Dialog isWide {...dialog}>
      <div className="stack">
        {children}
        <div className="row end">
          <button onClick={dialog.onClose}>Close</button>
        </div>
      </div>
    </Dialog>
  );
}

interface FormDialogProps extends DialogProps {
  verb: string;
  isDangerous?: boolean;
  /** For edits that are made with buttons or lists. The dialog notices typing by itself. */
  hasEdits?: boolean;
  /** The dialog closes if this succeeds, and shows the error if not. */
  onSubmit: (form: FormData) => Promise<void> | void;
}

const takesTyping = (field: EventTarget): boolean =>
  field instanceof HTMLElement && field.matches('textarea, input:not([type=checkbox])');

/**
 * Only Cancel drops what was entered without asking. A request cannot be taken back, so while one is under way, the
 * dialog can be closed but not cancelled.
 */
export function FormDialog({
  verb,
  isDangerous,
  hasEdits = false,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<Error>();
  const [hasTyped, setTyped] = useState(false);
  const [isAsked, setAsked] = useState(false);
  const asksFirst = (hasTyped || hasEdits) && !isBusy;
  const submit = async (given: FormData): Promise<void> => {
    setBusy(true);
    setAsked(false);
    setError(undefined);
    clearError();
    try {
      await onSubmit(given);
      if (form.current) dialog.onClose();
    } catch (failure) {
      if (form.current) setError(failure as Error);
      else announceError(failure);
    }
    setBusy(false);
  };
  const close = (): void => {
    if (isBusy) announce(`"${dialog.title}" is under way, and goes on.`);
    dialog.onClose();
  };
  return (
    <Dialog {...dialog} onClose={asksFirst ? () => setAsked(true) : close}>
      <form
        ref={form}
        className="stack"
        onChange={({ target }) => {
          setError(undefined);
          setAsked(false);
          if (takesTyping(target)) setTyped(true);
        }}
        onSubmit={(event) => {
          event.preventDefault();
          if (!isBusy) void submit(new FormData(event.currentTarget));
        }}
      >
        {children}
        {error && <Failure error={error} />}
        {asksFirst && <DiscardQuestion isAsked={isAsked} onKeep={() => setAsked(false)} onDiscard={close} />}
        <div className="row end">
          <span className="grow muted" role="status">
            {isBusy && 'This is under way. It goes on if you close the dialog.'}
          </span>
          <button type="button" onClick={close}>
            {isBusy ? 'Close' : 'Cancel'}
          </button>
          <button className={isDangerous ? 'danger' : 'primary'} aria-disabled={isBusy || undefined}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

type DialogButtonProps = { dialog: (close: () => void) => ReactNode } & ComponentProps<'button'>;

export function DialogButton({ dialog, ...rest }: DialogButtonProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" aria-haspopup="dialog" onClick={() => setOpen(true)} {...rest} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
