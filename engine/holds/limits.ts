import { exactly, keysOfSpace, tag } from '../../core/entity/tags';
import { isTelling, type SignCount } from '../../core/holds/counts';
import type { Publisher } from '../../core/hub/types';
import type { HubStore } from '../../store/types';

/** With more idle keys than this, the keys are slow to go through, so the model's entities are counted first. */
const MOST_IDLE_KEYS = 10_000;

/** Compares counts with a publisher's `changeLimit` and `deleteLimit`, for the length of a run. */
export class Limits {
  private readonly keys = new Map<string, { count: number; isAll: boolean }>();
  private readonly idleKeys = new Map<string, number>();
  private readonly sizes = new Map<string, number>();
  private entityCount?: number;

  constructor(
    private readonly store: HubStore,
    private readonly publisher: Publisher,
    /** How many pushed deletions have got through in the last ten minutes. */
    private readonly deletedLately: () => number = () => 0,
  ) {}

  /** Says whether so many records share the sign that they are to be held. */
  async isAccident(count: SignCount): Promise<boolean> {
    return count.kind === 'recreated' || (isTelling(count) && (await this.isMany(count, count.count)));
  }

  async isMany({ kind, space }: Pick<SignCount, 'kind' | 'space'>, count: number): Promise<boolean> {
    const { deleteLimit, changeLimit } = this.publisher.publishing;
    const limit = kind === 'deleted' ? deleteLimit : changeLimit;
    if (!limit || count <= limit.count) return false;
    const enough = count / limit.share;
    return limit.share === 0 || (await this.countRecords(space, enough)) < enough;
  }

  /** A key space with no more records than the limit cannot have too many changes. */
  async canHaveMany(space: string): Promise<boolean> {
    const { changeLimit } = this.publisher.publishing;
    return changeLimit !== undefined && this.hasAtLeast(space, changeLimit.count + 1);
  }

  /** A complete read knows better than the store, which also has the records that have left the source unnoticed. */
  async noteAllRecords(count: number): Promise<void> {
    const { id } = this.publisher.space;
    if (await this.hasAtLeast(id, count)) this.sizes.set(id, count);
  }

  /**
   * How many records the publisher has, or had before its latest pushed deletions. The count may stop once there are
   * `enough`.
   */
  async countRecords(space: string, enough: number): Promise<number> {
    const known = this.sizes.get(space);
    if (known !== undefined) return known;
    const { entities } = this.store;
    const { id, model, transactionType } = this.publisher.space;
    const idle =
      this.idleKeys.get(space) ??
      Math.max(0, (await entities.count(exactly(tag.idleKey(space)))) - (space === id ? this.deletedLately() : 0));
    this.idleKeys.set(space, idle);
    if (idle > MOST_IDLE_KEYS && space === id) {
      this.entityCount ??= await entities.count(exactly(tag.kind({ model: model.id, transactionType })));
      // An entity with an idle key may have a live one too, so only the keys can show that there are too few.
      if (this.entityCount - idle >= enough) return this.entityCount - idle;
    }
    return (await this.countKeys(space, enough + idle)) - idle;
  }

  /** It goes by the keys, idle ones included. */
  async hasAtLeast(space: string, wanted: number): Promise<boolean> {
    return (await this.countKeys(space, wanted)) >= wanted;
  }

  /** It stops counting at twice what is wanted, so a few changes among a million records cost little, and so do more of them. */
  private async countKeys(space: string, wanted: number): Promise<number> {
    let size = this.keys.get(space);
    if (!size || (!size.isAll && size.count < wanted)) {
      size = { count: 0, isAll: true };
      for await (const keys of this.store.entities.keysIn(keysOfSpace(space))) {
        size.count += keys.length;
        size.isAll = size.count < wanted * 2;
        if (!size.isAll) break;
      }
      this.keys.set(space, size);
    }
    return size.count;
  }
}
