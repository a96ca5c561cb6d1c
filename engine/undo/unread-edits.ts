import type { SourceRecord } from '../../core/connector/connection';
import { childrenIn, isLive } from '../../core/entity/entity';
import { deletingLink, liveLink, observationOf } from '../../core/entity/links';
import type { Entity, Link } from '../../core/entity/types';
import { holds } from '../../core/expressions/evaluate';
import { channelOf, depthOf, type Channel } from '../../core/hub/channel';
import { publishersOf } from '../../core/hub/topology';
import type { Publisher } from '../../core/hub/types';
import { RecordError } from '../../core/maps/reading';
import { typeOf } from '../../core/rules/as-written';
import type { ResolvedRecord } from '../../core/rules/resolved-record';
import { lastSentOf } from '../../core/rules/unsent-changes';
import type { Unread } from '../../core/undo/plan';
import { resembles } from '../../core/values/resemble';
import type { Key, Value } from '../../core/values/types';
import { getWithRetries } from '../calls';
import type { LinkedRecord } from '../delivering/linked-record';
import { readCurrent } from '../delivering/read-back';
import { confirmAddress } from '../holds/moved';
import { parentKeyOf } from '../publishing/check-by-key';
import type { Runtime } from '../runtime';
import type { WorkingSet } from '../working-set';

/** A live entity's record, or the one whose deletion deleted the entity. */
function linkToRead(entity: Entity, space: string): Link | undefined {
  return isLive(entity) ? liveLink(entity, space) : entity.deleted?.space === space ? deletingLink(entity) : undefined;
}

/** Looks into the two-way systems for edits that the hub has not read yet. It merges and stores nothing. */
export class UnreadEdits {
  readonly byEntity = new Map<string, Unread>();
  /** The records that have such edits, for their publishers to take in. */
  readonly records = new Map<Publisher, { key: Key; parentKey?: Key }[]>();
  private noted = 0;

  /** Reading a record can add placeholders to the set, so it must never be committed. */
  constructor(
    private readonly runtime: Runtime,
    private readonly set: WorkingSet,
  ) {}

  /** `parents` are read only where they hold their children in a list. */
  async lookAt(entities: Entity[], parents: Entity[]): Promise<void> {
    const { runtime } = this;
    for (const publisher of publishersOf(runtime.hub)) {
      const channel = channelOf(runtime.hub, publisher);
      // Only its own host's worker reaches such a system. An edit there still wins when the record is read for writing.
      if (!channel.subscriber || publisher.host !== undefined || !runtime.traits(publisher).looksUp) continue;
      await this.read(channel, channel.lists.size > 0 ? [...new Set([...entities, ...parents])] : entities);
    }
  }

  private async read(channel: Channel, entities: Entity[]): Promise<void> {
    const { runtime, set } = this;
    const { publisher } = channel;
    const linked = entities.flatMap((entity) => {
      const link = linkToRead(entity, channel.space.id);
      return link?.key
        ? [{ entity, link, target: { key: link.key, parentKey: parentKeyOf(this.set, publisher, entity) } }]
        : [];
    });
    if (linked.length === 0) return;
    await confirmAddress(runtime, publisher, await runtime.store.endpoints.get(publisher.id));
    await set.loadFamilies(
      linked.map(({ entity }) => entity),
      depthOf(channel),
    );
    const results = await getWithRetries(
      runtime,
      publisher,
      linked.map(({ target }) => target),
    );
    const edited = [];
    for (const [position, { entity, link, target }] of linked.entries()) {
      const [result, before] = [results[position], this.noted];
      const source = result?.ok ? result.value : result?.failure.kind === 'gone' ? null : undefined;
      if (source === undefined) this.noteWhole(channel, entity, 'unreadable');
      else await this.examine({ channel, entity, link }, source);
      if (source && this.noted > before) edited.push(target);
    }
    if (edited.length > 0) this.records.set(publisher, edited);
  }

  private async examine(linked: LinkedRecord, source: SourceRecord | null): Promise<void> {
    const { channel, entity, link } = linked;
    const { deletedWhen, operations } = channel.publisher.publishing;
    const isFlagged =
      source && deletedWhen !== undefined && (await holds(deletedWhen, source.record).catch(() => false));
    if (entity.deleted) {
      // Someone may have brought the record back already. A second one must not be created beside it.
      if (source && !isFlagged && link.deletion?.lingering === undefined)
        this.noteWhole(channel, entity, 'edited-in-system');
      if (isFlagged && channel.subscriber?.subscribing.reactivate) this.note(entity).isOnlyFlagged = true;
    } else if (!source || isFlagged) {
      if (operations.includes('delete')) this.noteWhole(channel, entity, 'edited-in-system');
    } else {
      const current = await readCurrent(this.set, linked, source);
      if (current instanceof RecordError) this.noteWhole(channel, entity, 'unreadable');
      else this.compare(channel, entity, link, current.resolved);
    }
  }

  private compare(channel: Channel, entity: Entity, link: Link, { values, lists }: ResolvedRecord): void {
    const seen = observationOf(link, channel.publisher.id)?.seen ?? {};
    for (const property of channel.space.model.properties) {
      const { name, owner = link.system } = property;
      const [found, own]: [Value | undefined, Value] = [values[name], entity.values[name]?.value ?? null];
      if (found === undefined || found === (seen[name] ?? null) || found === own || owner !== link.system) continue;
      // A write that is under way, or that the system may still rewrite, shows as something like the hub's value.
      const mayBeOwn = lastSentOf(channel, link, name) !== own || link.settling?.includes(name);
      if (!mayBeOwn || !resembles(found, own, typeOf(property))) this.note(entity).properties.add(name);
    }
    for (const [name, list] of channel.lists) {
      const items = lists[name] && new Map(lists[name].map((item) => [item.key.text, item]));
      if (!items) continue;
      for (const child of childrenIn(this.set, entity, list)) {
        const childLink = liveLink(child, list.space.id);
        if (!childLink?.key) continue;
        const item = items.get(childLink.key.text);
        items.delete(childLink.key.text);
        if (item) this.compare(list, child, childLink, item);
        else if (isLive(child)) this.noteWhole(list, child, 'edited-in-system');
      }
      if (items.size > 0) this.note(entity).properties.add(name);
    }
  }

  private noteWhole(channel: Channel, entity: Entity, reason: Unread['whole']): void {
    this.note(entity).whole = reason;
    for (const list of channel.lists.values())
      for (const child of childrenIn(this.set, entity, list)) this.noteWhole(list, child, reason);
  }

  private note({ id }: Entity): Unread {
    const unread = this.byEntity.get(id) ?? { properties: new Set<string>() };
    this.byEntity.set(id, unread);
    this.noted += 1;
    return unread;
  }
}
