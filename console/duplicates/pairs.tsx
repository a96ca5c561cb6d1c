import { useState, type ReactNode } from 'react';
import { hubPath, post } from '../api/client';
import type { Duplicates, EntityView } from '../api/types';
import { useHub } from '../shell/context';
import { Badge } from '../ui/badge';
import { count } from '../ui/format';
import { Empty } from '../ui/states';
import { announce } from '../ui/toast';
import { Comparison, type Case } from './comparison';

function recordOf({ records }: EntityView): { system: string; key: string; keySpace?: string } {
  const { system, key, keySpace } = records.find((one) => one.key !== null && one.state === 'live') ?? {};
  if (system === undefined || !key) throw new Error('One of them has no record any more, so they cannot be merged.');
  return { system, key, keySpace };
}

async function merge(hub: string, kept: EntityView, both: EntityView[]): Promise<void> {
  const { model, transactionType } = kept;
  const [first, second] = [recordOf(kept), recordOf(both.find((one) => one !== kept) ?? kept)];
  await post(hubPath(hub, 'merges'), { model, transactionType, first, second });
  announce(
    `${second.system} ${second.key} is merged into ${first.system} ${first.key}. Unmerge on its page takes that back.`,
  );
}

async function keepApart(hub: string, [entity, ...others]: EntityView[]): Promise<void> {
  await post(hubPath(hub, 'distinctions'), { entity: entity?.id, others: others.map(({ id }) => id) });
  announce('They are kept apart, and will not be listed together again.');
}

/** A group is gone through as pairs of its first entity and each other one. */
export function Pairs({ job, model, found }: { job: string; model: string; found: Duplicates }): ReactNode {
  const { hub } = useHub();
  const storageKey = `answered ${job}`;
  const [answered, setAnswered] = useState(() => new Set(sessionStorage.getItem(storageKey)?.split(' ')));
  const all = found.groups.flatMap(({ sure, score, reasons, entities: [first, ...others] }) =>
    others.map(({ id }): Case => ({
      id,
      model,
      reasons: (
        <>
          <Badge tone={sure ? 'good' : 'plain'}>{sure ? 'sure' : 'likely'}</Badge> Score {score}: {reasons}.
        </>
      ),
      entities: [first?.id ?? id, id],
      choice: 'Merge into',
      choose: (kept, both) => merge(hub, kept, both),
      keepApart: (both) => keepApart(hub, both),
    })),
  );
  const cases = all.filter(({ id }) => !answered.has(id));
  const onAnswered = ({ id }: Case): void => {
    sessionStorage.setItem(storageKey, [...answered, id].join(' '));
    setAnswered(new Set(answered).add(id));
  };
  return (
    <>
      {all.length === 0 && <Empty title={`No ${model} seems to be there twice`} />}
      {all.length > 0 && cases.length === 0 && (
        <Empty title="All are answered">The next sync delivers the merges.</Empty>
      )}
      {cases.length > 0 && <Comparison label="Likely duplicates" cases={cases} onAnswered={onAnswered} />}
      {found.groupsLeftOut > 0 && (
        <p className="muted">{count(found.groupsLeftOut)} more groups are counted, but not listed.</p>
      )}
    </>
  );
}
