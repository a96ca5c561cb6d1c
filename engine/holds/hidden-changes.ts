import { ConnectorError } from '../../core/connector/failure';
import { isLive } from '../../core/entity/entity';
import { liveLink, observationOf } from '../../core/entity/links';
import { encodeKey, tag } from '../../core/entity/tags';
import type { Entity } from '../../core/entity/types';
import type { SignCount } from '../../core/holds/counts';
import type { SignKind } from '../../core/holds/signs';
import { isEmpty } from '../../core/rules/likeness';
import type { Key } from '../../core/values/types';
import { pagesOf } from '../pages';
import type { Arrival } from '../publishing/arrival';
import { canCheckByKey, checkByKey } from '../publishing/check-by-key';
import type { Intake } from '../publishing/intake';
import { signsAmong } from '../publishing/merge-arrivals';
import { suspectsOf } from './suspects';

/**
 * A lost permission or a restore moves no `modifiedAt`. An incremental read sees it only in the records that someone has
 * edited or the hub has written since, a few at a time. So a few of the other records are read by key.
 */

/** Every edit replaces a value, so that sign is too common to ask about. */
const ASKED_ABOUT: SignKind[] = ['emptied', 'gone-back', 'replaced'];
const MOST_SIGNS = 3;
const WITNESSES = 3;
const PAGE = 100;
const MOST_SEARCHED = 1000;

/** Says whether records that the read left out have one of these signs too. */
export async function hasHiddenChanges(intake: Intake, counts: SignCount[]): Promise<boolean> {
  const { runtime, publisher, screen } = intake;
  const asked = counts.filter(({ kind }) => ASKED_ABOUT.includes(kind)).slice(0, MOST_SIGNS);
  if (asked.length === 0 || !canCheckByKey(runtime, publisher)) return false;
  const keys = new Map<string, Key>();
  for (const count of asked) for (const key of await witnessesOf(intake, count)) keys.set(key.text, key);
  try {
    const unread = [...keys.values()].map((key): [Arrival, number] => [{ key, via: 'poll' }, 0]);
    const signs = await signsAmong(runtime, screen, (await checkByKey(runtime, publisher, unread)).checked);
    // One of them may have been edited a moment ago.
    return asked.some(({ id }) => signs.filter((sign) => sign.id === id).length > 1);
  } catch (error) {
    // A system that can only be listed must still be read.
    if (error instanceof ConnectorError && error.failure.kind !== 'retry') return false;
    throw error;
  }
}

/** The keys of records that could show the sign, and are not suspects already. */
async function witnessesOf(intake: Intake, count: SignCount): Promise<Key[]> {
  const { publisher, parkedRecords } = intake;
  const name = count.property?.split('.')[0];
  const witnesses: Key[] = [];
  let searched = 0;
  for await (const page of entitiesAfter(intake, await entityWith(intake, count))) {
    const keys = page.filter(isLive).flatMap((entity) => {
      const link = liveLink(entity, publisher.space.id);
      const last = observationOf(link, publisher.id);
      const couldShow = last && (name === undefined || !isEmpty(last.seen[name] ?? last.forgotten?.[name]));
      return couldShow && link?.key ? [link.key] : [];
    });
    const parked = await parkedRecords.find(() => keys.map(({ text }) => parkedRecords.idOfKey(text)));
    witnesses.push(...keys.filter(({ text }) => !parked.has(parkedRecords.idOfKey(text))));
    searched += page.length;
    if (witnesses.length >= WITNESSES || searched >= MOST_SEARCHED) break;
  }
  return witnesses.slice(0, WITNESSES);
}

/** The search starts at a suspect. The same few witnesses each time would hide every accident once they were deleted. */
async function entityWith(intake: Intake, { id }: SignCount): Promise<string | undefined> {
  const { runtime, publisher } = intake;
  for await (const page of suspectsOf(intake, 'suspect')) {
    const key = page.find(({ suspicion }) => suspicion.signs.some((sign) => sign.id === id))?.key;
    if (key) return (await runtime.store.entities.byKeys([encodeKey(publisher.space.id, key.text)]))[0]?.id;
  }
  return undefined;
}

/** The model's entities after that one, and then those before it. */
async function* entitiesAfter({ runtime, publisher }: Intake, start: string | undefined): AsyncIterable<Entity[]> {
  const { model, transactionType } = publisher.space;
  const tags = [tag.kind({ model: model.id, transactionType })];
  yield* pagesOf(PAGE, (after) => runtime.store.entities.page(tags, after ?? start, PAGE));
  if (start === undefined) return;
  yield* pagesOf(PAGE, async (after) =>
    (await runtime.store.entities.page(tags, after, PAGE)).filter(({ id }) => id < start),
  );
}
