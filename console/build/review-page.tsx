import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { get, hubPath } from '../api/client';
import { resultOf, startJob } from '../api/jobs';
import type { HubDetail, Plan } from '../api/types';
import { pageHref } from '../shell/address';
import { useCanEdit, useHub } from '../shell/context';
import { DialogButton } from '../ui/dialog';
import { Section } from '../ui/section';
import { Empty, Loaded } from '../ui/states';
import { useLoad } from '../ui/use-load';
import { DeployDialog, warningsOf } from './deploy-dialog';
import { Diff } from './diff';
import { LastChange, outdatedText } from './meanwhile';
import { PlanView } from './plan-view';
import { TextDiff } from './text-diff';
import { storedOf } from './unsaved';
import { strandsLinks } from './use-drop-links';

const titleOf = ({ version }: HubDetail): string =>
  version === null ? 'What the draft sets up' : `What the draft changes in version ${version}`;

function Review({ reviewed, onRenew }: { reviewed: HubDetail; onRenew: () => void }): ReactNode {
  const { hub, detail, status } = useHub();
  const { text, revision, basedOn } = storedOf(reviewed);
  const [dropLinks, setDropLinks] = useState(false);
  const plan = useLoad(
    ['plan', hub, revision, dropLinks],
    async (signal) =>
      resultOf<Plan>('plans', await startJob(hubPath(hub, 'plans'), { text: reviewed.draft?.text, dropLinks }), signal),
    { isJob: true },
  );
  const outdated = basedOn < (reviewed.version ?? 0) ? [outdatedText(basedOn, reviewed.version ?? 0)] : [];
  const warnings = [...outdated, ...warningsOf(plan, status.data)];
  const actions = (
    <>
      <Link to={pageHref(hub, 'build')}>Back to the editor</Link>
      <DialogButton
        className="primary"
        dialog={(close) => <DeployDialog revision={revision} warnings={warnings} onClose={close} />}
      >
        Deploy
      </DialogButton>
    </>
  );
  const anyway = strandsLinks(plan.error) && (
    <button onClick={() => setDropLinks(true)}>Plan with those links dropped</button>
  );
  return (
    <>
      {detail.revision !== revision && (
        <section className="notice warn stack tight" aria-label="Changed meanwhile">
          <p role="alert">
            <strong>The hub has changed since this review was opened.</strong> <LastChange detail={detail} />
          </p>
          <TextDiff label="Changes since" before={text} after={storedOf(detail).text} />
          <div>
            <button onClick={onRenew}>Review again</button>
          </div>
        </section>
      )}
      {outdated.length > 0 && <p className="notice warn">{outdated} The editor can merge the two.</p>}
      {reviewed.draft?.env !== undefined && (
        <p className="notice">The draft is for the environment {reviewed.draft.env}.</p>
      )}
      <Section title={titleOf(reviewed)} actions={actions}>
        <Diff to="draft" revision={revision} />
      </Section>
      <Section title="Plan" actions={anyway}>
        <div className="stack">
          <Loaded load={plan} waiting="Reading the systems to see what would be written. Nothing is changed…">
            {(result) => <PlanView plan={result} />}
          </Loaded>
        </div>
      </Section>
    </>
  );
}

export function ReviewPage(): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  // Loaded once, so that the diff, the plan and the deploy are all of one revision.
  const load = useLoad(['reviewed', hub], (signal) => get<HubDetail>(hubPath(hub), signal), { isJob: true });
  const back = canEdit && <Link to={pageHref(hub, 'build')}>Back to the editor</Link>;
  return (
    <Loaded load={load}>
      {(reviewed) => {
        if (!reviewed.draft)
          return <Empty title="There is no draft">{back || 'When an admin saves one, its changes show here.'}</Empty>;
        if (!reviewed.draft.description) return <Empty title="The draft has mistakes">{back}</Empty>;
        if (canEdit) return <Review key={reviewed.revision} reviewed={reviewed} onRenew={load.reload} />;
        return (
          <Section title={titleOf(reviewed)}>
            <Diff to="draft" revision={reviewed.revision} />
          </Section>
        );
      }}
    </Loaded>
  );
}
