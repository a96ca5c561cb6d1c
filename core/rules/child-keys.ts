import { childrenIn } from '../entity/entity';
import { SAVE_ORDER, type EntitySet } from '../entity/entity-set';
import { itemPrefix, linkByKey, liveLink, releaseKey } from '../entity/links';
import type { Entity } from '../entity/types';
import type { Channel } from '../hub/channel';
import type { Key } from '../values/types';
import { isSameThing } from './likeness';
import type { ResolvedRecord } from './resolved-record';

/** A nested child's key starts with its parent's. So when that key goes to another record, the children's go too. */
export function releaseChildKeys(set: EntitySet, channel: Channel, parent: Entity, key: Key): void {
  releaseKeysUnder(set, channel, parent, itemPrefix(channel.space, key));
}

/** A system may give a deleted child's key to a new item. That one then inherits nothing, as with a record's own key. */
export function releaseReusedKeys(set: EntitySet, list: Channel, items: ResolvedRecord[]): void {
  for (const item of items) {
    const child = set.byKey(list.space.id, item.key.text);
    const link = child && linkByKey(child, list.space.id, item.key.text);
    if (!child || (link?.ended !== 'deleted' && link?.ended !== 'replaced')) continue;
    if (link.ended === 'deleted' && !liveLink(child, link.space) && isSameThing(list, link, {}, item)) continue;
    releaseChildKeys(set, list, child, item.key);
    releaseKey(child, link);
    set.touch(child, SAVE_ORDER.releasesKey);
  }
}

function releaseKeysUnder(set: EntitySet, channel: Channel, parent: Entity, prefix: string): void {
  for (const list of channel.lists.values()) {
    for (const child of childrenIn(set, parent, list)) {
      releaseKeysUnder(set, list, child, prefix);
      const links = child.links.filter(({ space, key }) => space === list.space.id && key?.text.startsWith(prefix));
      for (const link of links) delete link.key;
      // They are stored before the parent, because only its key leads a second attempt to them.
      if (links.length > 0) set.touch(child, SAVE_ORDER.releasesKey - 1);
    }
  }
}
