import { SignCounts } from '../../core/holds/counts';
import type { Sign } from '../../core/holds/signs';
import type { Intake } from '../publishing/intake';
import type { Parking } from '../publishing/parking';
import type { Read } from '../publishing/read';
import { incomingOf } from '../publishing/review';
import { hasHiddenChanges } from './hidden-changes';
import { dropVanishedKeys, findRekeyed } from './re-keyed';
import { clear, openSigns, suspectsOf, type Suspect } from './suspects';

/** Judges a read as a whole, once it has ended. Its suspects are stored, so those of an interrupted read count too. */

/** Holds the suspects that share a sign with many others, and merges the rest. Says whether new keys are held. */
export async function judgeRead(intake: Intake, read: Read): Promise<boolean> {
  const { runtime, publisher, screen, parkedRecords, counts } = intake;
  screen.isReading = false;
  const isFull = read.isComplete && read.since === undefined;
  const hasSeenAll = isFull && read.resumedRequest === undefined;
  let holdsNewKeys = screen.heldSigns.has('re-keyed') && (!hasSeenAll || (await dropVanishedKeys(intake)));

  const shared = new SignCounts(screen.recent);
  let hasSuspects = false;
  for await (const page of suspectsOf(intake, 'suspect')) {
    hasSuspects = true;
    for (const { suspicion } of page) for (const sign of openSigns(suspicion)) shared.add(sign);
  }
  if (!hasSuspects) return holdsNewKeys;

  const newKeys = shared.get('re-keyed');
  const known = counts.read - screen.newKeysMerged - (newKeys?.count ?? 0);
  // A file may hold only the latest changes, unless what it lacks is to be deleted.
  const listsAll = read.connectorState === undefined || publisher.publishing.detectDeletes;
  if (isFull && listsAll && !newKeys && !read.hasGaps) await screen.limits.noteAllRecords(known);
  const accidents = new Set<string>();
  for (const count of shared.all()) if (await screen.limits.isAccident(count)) accidents.add(count.id);
  const passing = shared.all().filter(({ id }) => !accidents.has(id) && !screen.heldSigns.has(id));
  if (read.since !== undefined && (await hasHiddenChanges(intake, passing))) {
    await runtime.store.endpoints.update(publisher.id, { set: { fullReadRequest: runtime.newId() } });
    read.needsFullRead = true;
    return holdsNewKeys;
  }
  const rekeyed = accidents.has('re-keyed') ? await findRekeyed(intake, isFull ? known : undefined) : undefined;
  const isHeld = ({ id, kind, old }: Sign): boolean =>
    kind === 're-keyed' ? rekeyed?.has(old) === true : accidents.has(id) || screen.heldSigns.has(id);

  for await (const page of suspectsOf(intake, 'suspect')) {
    const held: [string, Parking][] = [];
    const cleared: Suspect[] = [];
    for (const suspect of page) {
      const ids = openSigns(suspect.suspicion).flatMap((sign) => (isHeld(sign) ? [sign.id] : []));
      holdsNewKeys ||= ids.includes('re-keyed');
      if (ids.length > 0) held.push([suspect.id, screen.hold(suspect, suspect.suspicion, ids)]);
      else cleared.push(suspect);
    }
    await parkedRecords.park(held);
    cleared.sort((one, other) => one.suspicion.position - other.suspicion.position);
    await intake.take(
      cleared.map((suspect) => {
        const { suspicion } = suspect;
        return { ...incomingOf(suspect), checked: suspicion.checked, suspicion: clear(suspicion) };
      }),
    );
  }
  return holdsNewKeys;
}
