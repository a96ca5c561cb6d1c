import { SignCounts } from '../../core/holds/counts';
import { findingsText, withCount } from '../../core/holds/warning';
import { digest } from '../../core/values/digest';
import { HELD_RECORDS, type EndpointState, type Hold, type ParkedRecord } from '../../store/types';
import { canCheckByKey } from '../publishing/check-by-key';
import type { Intake } from '../publishing/intake';
import { incomingOf } from '../publishing/review';
import { clear, suspectsOf } from './suspects';
import { updateHold } from './update-hold';

/** Looks after a publisher's held records: it counts them, sees whether they are mended, and acts on an approval. */

/** This many are read again by key in each run. Only if one of them is mended are the others read too. */
const FEW = 20;
/** Pushes that join a hold of more records than this change only its count. The next sync looks at them all. */
const LARGE_HOLD = 1000;

type HeldField = (typeof HELD_RECORDS)[number]['field'];

/** Postpones the records that a person has approved. The run's read or its last step then merges them. */
export async function releaseApproved(intake: Intake, state: EndpointState): Promise<void> {
  const { runtime, publisher, parkedRecords } = intake;
  for (const { field, kind } of HELD_RECORDS) {
    if (!state[field]?.isApproved) continue;
    const { countedAt = 0 } = state[field];
    for await (const page of suspectsOf(intake, kind)) {
      const counted = page.filter(({ suspicion }) => (suspicion.heldAt ?? 0) <= countedAt);
      await parkedRecords.park(
        counted.map((held) => [
          held.id,
          { ...held, kind: 'postponed', suspicion: { ...clear(held.suspicion), isApproved: true } },
        ]),
      );
    }
    await runtime.fence?.();
    await runtime.store.endpoints.update(publisher.id, { set: { [field]: undefined } });
  }
}

/** A mend need not show in an incremental read or in an event, as when a permission is given back. */
export async function reviewHeld(intake: Intake): Promise<void> {
  const { runtime, publisher, parkedRecords, run } = intake;
  const canCheck = canCheckByKey(runtime, publisher);
  // A deploy may have taken away the read that these were waiting for.
  for await (const page of publisher.publishing.polled ? [] : suspectsOf(intake, 'suspect'))
    await intake.take(
      page.map((one) => ({ ...incomingOf(one), suspicion: { ...one.suspicion, isInRead: undefined } })),
    );
  for (const { kind } of HELD_RECORDS) {
    let checksAll: boolean | undefined;
    for await (const page of suspectsOf(intake, kind)) {
      const earlier = page.filter((held) => held.run !== run);
      const isRedeployed = earlier.some(({ suspicion }) => suspicion.version !== runtime.version);
      const tried = checksAll === undefined && canCheck && !isRedeployed ? earlier.splice(0, FEW) : [];
      await intake.take(tried.map((held) => incomingOf(held, true)));
      checksAll ??= (await parkedRecords.find(() => tried.map(({ id }) => id))).size < tried.length;
      if (!checksAll && !isRedeployed) break;
      await intake.take(earlier.map((held) => incomingOf(held, checksAll)));
    }
  }
}

/** Makes the publisher's problems say what is held now. `atStart` is its state when the run began. */
export async function countHeld(intake: Intake, atStart: EndpointState, reviews: boolean): Promise<void> {
  const { runtime, publisher, parkedRecords, screen } = intake;
  const { store } = runtime;
  for (const { field, kind } of HELD_RECORDS) {
    const count = (await parkedRecords.hasAny()) ? await store.parked.countProblems([publisher.id], kind) : 0;
    const before = atStart[field]?.isApproved ? undefined : atStart[field];
    const isSame = count === (before?.count ?? 0) && (count === 0 || !screen.hasHeld);
    if (isSame && !(reviews && before?.hasOldFindings)) continue;

    const isRough = before && !reviews && count > LARGE_HOLD;
    const hold = isRough ? recounted(intake, before, count) : await holdOf(intake, kind);
    // Newer findings about the same records must not give the problem another id.
    if (hold && before && isSame) hold.digest = before.digest;
    await storeHold(intake, field, hold);
  }
}

async function storeHold({ runtime, publisher }: Intake, field: HeldField, hold: Hold | undefined): Promise<void> {
  const isStored = await updateHold(runtime, publisher, field, (stored) => {
    if (hold && stored?.isApproved) return undefined;
    const isDismissed = stored?.digest === hold?.digest ? stored?.isDismissed : undefined;
    return { [field]: hold && { ...hold, at: stored?.at ?? hold.at, ...(isDismissed && { isDismissed }) } };
  });
  // It was approved during this run. The next one lets through what was counted then, and counts the rest.
  if (!isStored) await runtime.wakePublisher(publisher);
}

function recounted({ runtime, publisher, screen }: Intake, hold: Hold, count: number): Hold {
  const message = withCount(publisher, hold.message, count);
  const signs = [...new Set([...(hold.signs ?? []), ...screen.heldSigns])].filter(
    (id) => (id === 'deleted') === hold.signs?.includes('deleted'),
  );
  return {
    digest: runtime.newId(),
    count,
    message,
    at: hold.at,
    countedAt: runtime.now(),
    signs,
    hasOldFindings: true,
  };
}

async function holdOf(intake: Intake, kind: ParkedRecord['kind']): Promise<Hold | undefined> {
  const shared = new SignCounts();
  let [count, all] = [0, ''];
  for await (const page of suspectsOf(intake, kind)) {
    for (const { id, suspicion } of page) {
      const { signs, heldFor } = suspicion;
      for (const sign of signs) if (heldFor?.includes(sign.id)) shared.add(sign);
      all = digest(all + id + signs.map((sign) => sign.id).join());
    }
    count += page.length;
  }
  if (count === 0) return undefined;
  const counts = shared.all();
  const now = intake.runtime.now();
  const message = findingsText(intake.publisher, counts, count);
  return { digest: all, count, message, at: now, countedAt: now, signs: counts.map(({ id }) => id) };
}
