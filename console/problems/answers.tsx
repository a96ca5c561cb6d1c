import { useState, type ReactNode } from 'react';
import { hubPath, post } from '../api/client';
import { startJob } from '../api/jobs';
import type { AnswerName, Problem } from '../api/types';
import { useCanEdit, useHub } from '../shell/context';
import { ActionButton } from '../ui/action-button';
import { inConsoleWords } from '../ui/console-words';
import { DialogButton, FormDialog } from '../ui/dialog';
import { Field, fieldOf } from '../ui/fields';
import { count, counted } from '../ui/format';
import { announce } from '../ui/toast';
import { refresh } from '../ui/use-load';
import { DropLinks } from './drop-links';

type Resolution = AnswerName | 'reopen';

const WORDING: Record<Resolution, { verb: string; effect: string }> = {
  link: { verb: 'Link', effect: 'The two records become one entity, and no new record is made.' },
  create: { verb: 'Create', effect: 'A new record is made. If one exists already, there will be two.' },
  keep: {
    verb: 'Keep',
    effect: "This system's value goes to the others. The other value is listed under Lost values.",
  },
  approve: { verb: 'Approve', effect: 'Exactly what was counted goes through, and reaches the other systems.' },
  delete: { verb: 'Delete', effect: 'The extra record is deleted or inactivated in its system.' },
  unmerge: { verb: 'Unmerge', effect: 'The extra record becomes an entity of its own, with what it brought.' },
  dismiss: { verb: 'Dismiss', effect: 'This hides the problem, and mends nothing. It stays listed under Dismissed.' },
  reopen: { verb: 'Reopen', effect: 'The problem is shown as open again.' },
};

/** Approving a moved system lets no counted change through. It keeps the links. */
const KEEPS_LINKS =
  'The hub keeps its links, and reads and writes there again. If they are other records, it will overwrite them.';

const isMoved = (problem: Problem): boolean => problem.isMoved === true;

interface ResolveProps {
  problems: Problem[];
  answer: Resolution;
  /** For `keep`. */
  system?: string;
}

const verbOf = ({ answer, system }: ResolveProps): string => `${WORDING[answer].verb} ${system ?? ''}`.trim();

function ResolveDialog({ onClose, ...props }: ResolveProps & { onClose: () => void }): ReactNode {
  const { hub } = useHub();
  const { answer, system } = props;
  // The answer is for what the person saw, whatever joins the list meanwhile.
  const [ids] = useState(() => props.problems.map(({ id }) => id));
  const resolve = async (form: FormData): Promise<void> => {
    const value = answer === 'link' ? fieldOf(form, 'key') : (system ?? true);
    await post(hubPath(hub, 'resolutions'), { ids, [answer]: value });
    const isForSync = answer !== 'dismiss' && answer !== 'reopen';
    announce(`${counted(ids.length, 'problem')} answered.${isForSync ? ' The next sync acts on the answer.' : ''}`);
    await refresh();
  };
  const verb = verbOf(props);
  return (
    <FormDialog
      title={`${verb}: ${counted(ids.length, 'problem')}`}
      verb={verb}
      isDangerous={answer === 'approve' || answer === 'delete'}
      onSubmit={resolve}
      onClose={onClose}
    >
      {ids.length === 1 && <p className="notice text">{inConsoleWords(props.problems[0]?.message ?? '')}</p>}
      {answer === 'link' && <Field label="Key of the existing record" name="key" required />}
      <p>{answer === 'approve' && props.problems.some(isMoved) ? KEEPS_LINKS : WORDING[answer].effect}</p>
    </FormDialog>
  );
}

/** The answers that problems of one cause take, for all of them at once. */
export function Answers({ problems }: { problems: Problem[] }): ReactNode {
  const { hub, followSync } = useHub();
  const canEdit = useCanEdit();
  const [first] = problems;
  if (!canEdit || !first) return null;
  const shared = first.answers?.filter((answer) => problems.every(({ answers }) => answers?.includes(answer))) ?? [];
  const answers: Resolution[] = first.dismissed ? ['reopen'] : shared;
  const suffix = problems.length > 1 ? ` (${count(problems.length)})` : '';
  const replay = async (): Promise<void> =>
    followSync(await startJob(hubPath(hub, 'replays'), { ids: problems.map(({ id }) => id) }));
  const resolutions = answers.flatMap((answer): ResolveProps[] => {
    if (answer === 'link' && problems.length > 1) return [];
    if (answer !== 'keep') return [{ problems, answer }];
    return [...new Set(first.conflict?.sides.map(({ system }) => system))].map((system) => ({
      problems,
      answer,
      system,
    }));
  });
  return (
    <>
      {first.kind === 'failed' && !first.dismissed && <ActionButton action={replay}>Replay{suffix}</ActionButton>}
      {isMoved(first) && <DropLinks />}
      {resolutions.map((props) => (
        <DialogButton key={verbOf(props)} dialog={(close) => <ResolveDialog {...props} onClose={close} />}>
          {verbOf(props)}
          {suffix}
        </DialogButton>
      ))}
    </>
  );
}
