import { chunks } from '../../core/chunks';
import { observationOf } from '../../core/entity/links';
import { decodeKey, keysOfSpace } from '../../core/entity/tags';
import { contentOfLink } from '../../core/holds/signs';
import { publishersOf } from '../../core/hub/topology';
import { exceedsLimit } from '../../core/rules/deletion';
import { digest, digestJson } from '../../core/values/digest';
import { getWithRetries } from '../calls';
import { isTruncated } from '../capture/reading';
import { updateHold } from '../holds/update-hold';
import type { Arrival } from './arrival';
import type { Intake } from './intake';
import type { Read } from './read';

/** A run's deletions are found, counted together, and only then applied. */

const PAGE = 1000;
/** The endpoint's state names each held deletion up to this many. Beyond that, one digest stands for them all. */
const MOST_NAMED = 10_000;

/** Takes in every linked record that a complete read did not have. Each is read by key first, where that can be done. */
export async function detectDeletions(intake: Intake, read: Read): Promise<void> {
  const { runtime, publisher, screen } = intake;
  if (!publisher.publishing.detectDeletes || !read.isComplete || read.hasGaps || read.since !== undefined) return;
  const { looksUp } = runtime.traits(publisher);
  const missing: string[] = [];
  for await (const keys of runtime.store.entities.keysIn(keysOfSpace(publisher.space.id))) {
    missing.push(...keys.filter((key) => !read.keys.has(decodeKey(key))));
  }
  for (const keys of chunks(missing, PAGE)) {
    const links = (await runtime.store.entities.byKeys(keys)).flatMap((entity) => entity.links);
    const arrivals = links.flatMap((link): Arrival[] => {
      const { key, turn } = link;
      const isOwn = link.space === publisher.space.id && observationOf(link, publisher.id) !== undefined;
      if (!key || !isOwn || link.ended !== undefined || read.keys.has(key.text)) return [];
      // To approve a record's new key is to approve the deletion of its old one.
      const isCleared = screen.approvedContents.has(contentOfLink(screen.channel, link)) || undefined;
      return [{ key, via: 'poll', isCleared, checked: looksUp ? undefined : { turn, found: false } }];
    });
    await intake.take(arrivals);
  }
}

/** Says whether all were applied. If not, they wait for approval, and the next read must find them again. */
export async function applyDeletions(intake: Intake, read?: Read, only?: Arrival['via']): Promise<boolean> {
  const { runtime, publisher } = intake;
  const taken = intake.deferred.filter(({ via }) => via === (only ?? via));
  intake.deferred = intake.deferred.filter(({ via }) => via !== (only ?? via));
  const deletions = await askWhatRemains(intake, taken);
  const state = read && (await runtime.store.endpoints.get(publisher.id));
  const approved = new Set(state?.approvedDeletions);
  const found = deletions.filter(({ via }) => via === 'poll');
  const areAllApproved = approved.size > 0 && namesOf(found).every((name) => approved.has(name));
  const unapproved = new Set(areAllApproved ? [] : found.filter(({ key }) => !approved.has(digest(key.text))));
  const { deleteLimit: usual } = publisher.publishing;
  const deleteLimit = state && isTruncated(state) && usual.share > 0 ? { ...usual, count: 0 } : usual;
  const isOver = unapproved.size > deleteLimit.count;
  const records = isOver ? await recordsBefore(intake, read, deletions) : 0;
  const isHeld = read !== undefined && isOver && exceedsLimit({ deleteLimit }, unapproved.size, records);

  const cleared = deletions.filter((deletion) => !isHeld || !unapproved.has(deletion));
  for (const page of chunks(cleared, PAGE))
    await intake.take(page.map((deletion) => ({ ...deletion, isCleared: true })));

  // A resumed read has not looked for missing records, so it cannot show that those which are held have come back.
  const isWhole = read?.resumedRequest === undefined;
  if (state && (isHeld || (isWhole && (state.heldDeletions || state.approvedDeletions)))) {
    const keys = [...unapproved].map(({ key }) => key.text);
    const message =
      `${keys.length} of ${records} records would be deleted, which is over deleteLimit; among them are keys ` +
      `${keys
        .slice(0, 5)
        .map((key) => `"${key}"`)
        .join(', ')}. Resolve it with --approve, or bring the records back`;
    const digests = namesOf([...unapproved]);
    await updateHold(runtime, publisher, 'heldDeletions', (stored) => {
      // An approval since the state was read has taken the hold away. It stands, and the next read acts on it.
      if (isHeld && state.heldDeletions && !stored) return undefined;
      const same = stored?.keys.join() === digests.join() ? stored : {};
      const held = { ...same, keys: digests, count: keys.length, message, at: stored?.at ?? runtime.now() };
      return { heldDeletions: isHeld ? held : undefined, approvedDeletions: undefined };
    });
  }
  return !isHeld;
}

function namesOf(deletions: Arrival[]): string[] {
  const digests = deletions.map(({ key }) => digest(key.text)).sort();
  return digests.length > MOST_NAMED ? [digests.reduce((all, one) => digest(all + one))] : digests;
}

async function recordsBefore(
  { publisher, counts, screen }: Intake,
  read: Read | undefined,
  deletions: Arrival[],
): Promise<number> {
  const listsAll = read?.since === undefined && read?.isComplete !== false && publisher.type !== 'delete-publish';
  if (listsAll) return counts.read + deletions.filter(({ source }) => !source).length;
  // Beyond this many records, the deletions are within the limit anyway.
  const enough = deletions.length / publisher.publishing.deleteLimit.share;
  return screen.limits.countRecords(publisher.space.id, enough);
}

/**
 * For a feed of deletions, fetches each record from its own resource. One that still lingers there must not count as
 * returning.
 */
async function askWhatRemains({ runtime, publisher }: Intake, deletions: Arrival[]): Promise<Arrival[]> {
  const main = publishersOf(runtime.hub).find(
    (other) => other.space === publisher.space && other.type !== 'delete-publish' && other.host === publisher.host,
  );
  const canAsk = main && runtime.traits(main).looksUp && !runtime.traits(main).underParent;
  if (publisher.type !== 'delete-publish' || !canAsk) return deletions;
  const results = await getWithRetries(
    runtime,
    main,
    deletions.map(({ key }) => ({ key })),
  );
  return deletions.map((deletion, position) => {
    const result = results[position];
    return result?.ok ? { ...deletion, remains: result.value && digestJson(result.value.record) } : deletion;
  });
}
