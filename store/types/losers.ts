import type { Loser } from '../../core/entity/types';

export interface StoredLoser extends Loser {
  id: string;
  entity: string;
  model: string;
  at: number;
}

export interface LoserStore {
  /** One that is already there stays as it is. */
  add(losers: StoredLoser[]): Promise<void>;
  /** Oldest first. With `newest`, only that many from the end. */
  list(entity?: string, newest?: number): Promise<StoredLoser[]>;
  /** In order of id. */
  page(after: string | undefined, limit: number): Promise<StoredLoser[]>;
  /** These two are for `erase` and `skipIndex`. */
  replace(loser: StoredLoser): Promise<void>;
  remove(ids: string[]): Promise<void>;
}
