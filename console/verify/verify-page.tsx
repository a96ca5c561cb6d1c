import type { ReactNode } from 'react';
import { hubPath } from '../api/client';
import type { Verification } from '../api/types';
import { useCanEdit, useHub } from '../shell/context';
import { useKeptJob } from '../shell/kept-job';
import { ActionButton } from '../ui/action-button';
import { DialogButton, FormDialog } from '../ui/dialog';
import { Empty, Loaded } from '../ui/states';
import { Ago } from '../ui/time';
import { Findings } from './findings';

export function VerifyPage(): ReactNode {
  const { hub } = useHub();
  const canEdit = useCanEdit();
  const { query, load, start: startJob } = useKeptJob<Verification>('verifications');
  const start = (repair: boolean): Promise<void> => startJob(hubPath(hub, 'verifications'), { repair });
  const at = Number(query.get('at'));
  return (
    <>
      <div className="row">
        <p className="grow">
          Verify reads every system and compares it with the hub. It changes nothing.
          {load.data && at > 0 && (
            <>
              {' '}
              This result is from <Ago at={at} />.
            </>
          )}
        </p>
        {canEdit && (load.data?.remaining ?? 0) > 0 && (
          <DialogButton
            dialog={(close) => (
              <FormDialog title="Repair the differences" verb="Repair" onSubmit={() => start(true)} onClose={close}>
                <p>
                  The systems are read again. In a one-way system, missing records are created and differing fields get
                  the hub's values. In a two-way system a difference is an edit, and is merged.
                </p>
              </FormDialog>
            )}
          >
            Repair
          </DialogButton>
        )}
        {canEdit && (
          <ActionButton className="primary" action={() => start(false)}>
            Verify now
          </ActionButton>
        )}
      </div>
      <Loaded load={load} waiting="Reading the systems…">
        {(verification) =>
          verification ? (
            <Findings verification={verification} />
          ) : (
            <Empty title="Do the systems really agree?">
              {canEdit ? 'Verify to find out.' : 'An admin can verify, and send you the address of the result.'}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
