import type { ReactNode } from 'react';
import { hubPath, post } from '../api/client';
import type { Deployed, HubStatus, Plan } from '../api/types';
import { pageHref, useGo } from '../shell/address';
import { useHub } from '../shell/context';
import { inConsoleWords } from '../ui/console-words';
import { FormDialog } from '../ui/dialog';
import { counted, sum } from '../ui/format';
import { announce } from '../ui/toast';
import { refresh, type Load } from '../ui/use-load';
import { useDropLinks } from './use-drop-links';

/** What a person should know before they deploy with this plan. */
export function warningsOf({ data: plan, error }: Load<Plan>, status: HubStatus | null | undefined): string[] {
  if (error) return [`There is no plan, so nobody knows what this will write. ${error.message}`];
  if (!plan) return ['The plan is not ready yet, so nobody knows what this will write.'];
  const faults = plan.newProblems.filter(({ kind }) => kind === 'endpoint');
  const others = plan.newProblems.length + plan.newProblemsLeftOut - faults.length;
  const deleted = sum(Object.values(plan.endpoints), (counts) => counts.deleted);
  return [
    ...faults.map(({ endpoint, message }) => `The plan says that ${endpoint} cannot work: ${message}`),
    // A plan lists only the problems that are not open already.
    ...(status?.endpoints ?? []).flatMap(({ name, stopped }) =>
      stopped && name in plan.endpoints ? `${name} does not work now: ${stopped.message}` : [],
    ),
    ...(others > 0 ? [`The plan opens ${counted(others, 'new problem')}.`] : []),
    ...(deleted > 0 ? [`The plan deletes ${counted(deleted, 'record')}.`] : []),
  ];
}

interface DeployProps {
  revision: string;
  warnings: string[];
  onClose: () => void;
}

/** It names the revision that was reviewed, so the API refuses it if anyone has saved or deployed since. */
export function DeployDialog({ revision, warnings, onClose }: DeployProps): ReactNode {
  const { hub } = useHub();
  const go = useGo();
  const { checkbox, offerIfRefused } = useDropLinks();
  const deploy = async (form: FormData): Promise<void> => {
    const { version } = await post<Deployed>(hubPath(hub, 'deployments'), {
      revision,
      dropLinks: form.has('dropLinks'),
    })
      .catch(offerIfRefused)
      .finally(() => void refresh());
    announce(`Version ${version} is live. The next sync or scheduled run uses it.`);
    go(pageHref(hub, 'overview'));
  };
  const isRisky = warnings.length > 0;
  return (
    <FormDialog
      title={`Deploy ${hub}`}
      verb={isRisky ? 'Deploy anyway' : 'Deploy'}
      isDangerous={isRisky}
      onSubmit={deploy}
      onClose={onClose}
    >
      {warnings.map((warning) => (
        <p key={warning} className="notice warn text">
          {inConsoleWords(warning)}
        </p>
      ))}
      <p>The draft becomes the live version, and its schedules start. A rollback does not undo what it writes.</p>
      {checkbox}
    </FormDialog>
  );
}
